// Text from agents and people. It is always inert: no markup, no links, and no power over its neighbours.
import clsx from "clsx";
import { Fragment, type ReactNode } from "react";

/** Format and control characters, and fillers that draw nothing. Tabs and line ends are left alone. */
const UNSEEN_CHARACTER = /([^\P{Cc}\t\n\r]|\p{Default_Ignorable_Code_Point}|\p{Cf})/u;
/** Past this many, they are written as plain text, so that no content can make a page heavy. */
const MAX_SHOWN_INVISIBLES = 500;

function revealed(text: string): ReactNode {
  const parts = text.split(UNSEEN_CHARACTER);
  if (parts.length === 1) return text;
  const codeOf = (character: string) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  if (parts.length > 2 * MAX_SHOWN_INVISIBLES)
    return parts.map((part, index) => (index % 2 === 1 ? `⟨${codeOf(part)}⟩` : part)).join("");
  return parts.map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <span
        key={index}
        title="An invisible character"
        className="mx-px rounded-sm bg-bad-tint px-0.5 font-mono text-bad text-xs"
      >
        {codeOf(part)}
      </span>
    ),
  );
}

/** A name or an id. It wraps and is never cut, since replicas differ only in their last letters. */
export function Name({ children, className }: { children: string; className?: string }) {
  return (
    <bdi
      data-name
      className={clsx("wrap-anywhere inline-block max-w-full align-top [text-decoration:inherit]", className)}
    >
      {revealed(children)}
    </bdi>
  );
}

/** For where only one line fits: cut short if it is long, with all of it on hover. */
export function OneLine({ children, className }: { children: string; className?: string }) {
  return (
    <bdi title={children} className={clsx("inline-block max-w-[min(100%,20rem)] truncate align-bottom", className)}>
      {revealed(children)}
    </bdi>
  );
}

/** A reason, a note or a message: wraps anywhere. */
export function Prose({ children, className }: { children: string; className?: string }) {
  return <bdi className={clsx("wrap-anywhere whitespace-pre-wrap", className)}>{revealed(children)}</bdi>;
}

/** One of our own sentences with names in it. It reads left to right, even if it begins with a name that does not. */
export function Sentence({ children, className }: { children: string; className?: string }) {
  return (
    <bdi dir="ltr" className={clsx("wrap-anywhere", className)}>
      {revealed(children)}
    </bdi>
  );
}

export function Code({ children }: { children: ReactNode }) {
  return <code className="wrap-anywhere font-mono text-muted text-xs">{children}</code>;
}

interface Span {
  start: number;
  end: number;
}

function marked(text: string, spans: Span[]): ReactNode[] {
  const parts: ReactNode[] = [];
  let position = 0;
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const [start, end] = [Math.max(span.start, position), Math.min(span.end, text.length)];
    if (start >= end) continue;
    parts.push(
      <Fragment key={start}>
        {revealed(text.slice(position, start))}
        <mark className="rounded-sm bg-warn-tint text-ink underline decoration-2 decoration-warn">
          {revealed(text.slice(start, end))}
        </mark>
      </Fragment>,
    );
    position = end;
  }
  return [...parts, <Fragment key="rest">{revealed(text.slice(position))}</Fragment>];
}

interface ContentProps {
  text: string;
  spans?: Span[];
  label?: string;
  /** As tall as its text, so that none of it is scrolled out of sight. */
  unboxed?: boolean;
}

/** What an agent saw or said, with the spans that findings point at marked. */
export function Content({ text, spans = [], label = "Content", unboxed = false }: ContentProps) {
  return (
    <figure
      aria-label={label}
      // A box that scrolls must be reachable by keyboard.
      tabIndex={unboxed ? undefined : 0}
      dir="auto"
      className={clsx(
        "wrap-anywhere whitespace-pre-wrap rounded-md bg-sunken px-3 py-2 font-mono text-xs leading-5",
        !unboxed && "max-h-64 overflow-y-auto print:max-h-none",
      )}
    >
      {text === "" ? <span className="text-muted">(empty)</span> : marked(text, spans)}
    </figure>
  );
}
