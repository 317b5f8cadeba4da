"use client";
import { useQuery } from "@tanstack/react-query";
import { type RefObject, useEffect, useRef } from "react";
import { useCan, usePerson } from "@/components/live/session";
import { callCore } from "@/components/live/use-command";
import { plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { Content, Prose } from "@/components/ui/text";
import type { HeldField } from "@/lib/features/reviews/answers";
import type { ReviewPage } from "@/lib/features/reviews/review-page";
import type { Finding } from "@/lib/rules/checks/check";

/** Of the window, so that some lines stay in sight from one page to the next. */
const SHARE_SCROLLED = 0.75;
/** A mark in a longer text is also quoted above it. */
const MARK_IN_SIGHT_LENGTH = 1000;

export interface HeldStep {
  /** Undefined until they are read, and null if they cannot be. */
  fields: HeldField[] | null | undefined;
  failure: string | undefined;
  list: RefObject<HTMLDivElement | null>;
}

/** Nothing, unless this person could approve the item. It comes from the core, which alone can decrypt it. */
export function useHeldStep({ row: { id }, undecided, subject }: ReviewPage): HeldStep | undefined {
  const [canDecide, { readsContent }] = [useCan("operator"), usePerson()];
  const enabled = canDecide && readsContent && undecided;
  const list = useRef<HTMLDivElement>(null);
  const { data, error } = useQuery({
    queryKey: ["core", "held step", id],
    queryFn: () => callCore("GET /v1/reviews/{id}/fields", { params: { id } }),
    // A step never changes, and may run to megabytes.
    staleTime: ({ state }) => (state.data ? "static" : 0),
    enabled,
  });
  return enabled ? { fields: subject?.erased ? null : data?.fields, failure: error?.message, list } : undefined;
}

/** Scrolls one page on if the step goes on below the window, and says whether it did. */
export function scrolledOn({ list }: HeldStep): boolean {
  if ((list.current?.getBoundingClientRect().bottom ?? 0) <= innerHeight) return false;
  scrollBy(0, innerHeight * SHARE_SCROLLED);
  return true;
}

function Field({ field: { path, text, isText }, findings }: { field: HeldField; findings: Finding[] }) {
  const spans = findings.flatMap(({ action, path: at, span }) => (at === path && action !== "shadow" && span) || []);
  return (
    <div className="flex flex-col gap-1">
      <p className="flex justify-between gap-3 text-muted text-xs">
        <Prose className="font-mono">{path}</Prose>
        <span className="shrink-0">{isText ? `text, ${plural(text.length, "character")}` : "JSON"}</span>
      </p>
      {text.length > MARK_IN_SIGHT_LENGTH &&
        spans.map(({ start, end }, index) => (
          <p key={index} className="text-xs">
            Marked below: <Prose className="bg-warn-tint font-mono">{text.slice(start, end)}</Prose>
          </p>
        ))}
      <Content unboxed label={path} text={text} spans={spans} />
    </div>
  );
}

export function HeldFields({ held: { fields, failure, list }, findings }: { held: HeldStep; findings: Finding[] }) {
  const shown = Boolean(fields);
  useEffect(() => {
    // The last item may have left the page scrolled past the start of this one.
    const top = shown ? (list.current?.getBoundingClientRect().top ?? 0) : 0;
    if (shown && top < innerHeight * (1 - SHARE_SCROLLED)) scrollTo(0, 0);
  }, [shown, list]);
  if (fields === undefined)
    return failure ? <Notice tone="bad">{failure}</Notice> : <p className="h-16 text-muted">Reading the step…</p>;
  if (fields === null) {
    return (
      <Notice tone="warn">
        This step cannot be shown whole, because its content was erased, masked or not stored, so it cannot be approved.
        If it is still wanted, the agent must send it as a new step.
      </Notice>
    );
  }
  return (
    <div ref={list} className="flex flex-col gap-2">
      {fields.map((field) => (
        <Field key={field.path} field={field} findings={findings} />
      ))}
    </div>
  );
}
