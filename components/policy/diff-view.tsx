import clsx from "clsx";
import { Prose } from "@/components/ui/text";
import type { DiffLine } from "@/lib/rules/answers";
import { DIFF_SIGNS } from "@/lib/rules/policy/diff";

const LOOKS = { added: "bg-good-tint text-good", removed: "bg-bad-tint text-bad", same: "", gap: "text-muted" };

export function DiffView({ diff, label }: { diff: DiffLine[]; label: string }) {
  if (diff.length === 0) return <p className="text-muted">No difference.</p>;
  return (
    <figure
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: a box that scrolls must be reachable by keyboard.
      tabIndex={0}
      className="max-h-80 overflow-y-auto rounded-md bg-sunken py-1 font-mono text-xs leading-5"
    >
      {diff.map(({ kind, text }, index) => (
        <div key={index} className={clsx("flex px-2", LOOKS[kind])}>
          <span className="w-4 shrink-0">{DIFF_SIGNS[kind]}</span>
          <Prose className="min-w-0">{text}</Prose>
        </div>
      ))}
    </figure>
  );
}
