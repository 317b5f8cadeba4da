import { NameLink } from "@/components/ui/link";
import { Name } from "@/components/ui/text";
import type { Trace } from "./look";

export function Legend({ traces, hrefOf }: { traces: Trace[]; hrefOf?(key: string): string }) {
  return (
    <ul className="mt-1 flex flex-wrap gap-x-4 text-muted text-xs">
      {traces.map(({ key, label, color, dash }) => (
        <li key={key} className="flex min-h-6 min-w-0 items-center gap-1.5">
          <svg aria-hidden="true" width="16" height="8" className="shrink-0">
            <line x2="16" y1="4" y2="4" stroke={color} strokeWidth="4" strokeDasharray={dash} />
          </svg>
          {hrefOf ? <NameLink href={hrefOf(key)} className="link min-w-0 py-1" name={label} /> : <Name>{label}</Name>}
        </li>
      ))}
    </ul>
  );
}
