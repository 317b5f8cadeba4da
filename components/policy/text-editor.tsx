"use client";
import clsx from "clsx";
import { useRef } from "react";
import { Button } from "@/components/ui/button";
import { formatOfText, formatPolicy } from "@/lib/rules/policy/text";
import type { DraftState } from "./use-draft";

export function TextEditor({ state: { text, setText, draft, faults } }: { state: DraftState }) {
  const gutter = useRef<HTMLDivElement>(null);
  const faulty = new Set(faults.map(({ line }) => line));
  const numbers = text.split("\n").map((_line, index) => index + 1);
  const other = formatOfText(text) === "json" ? "yaml" : "json";
  return (
    <div className="flex flex-col gap-2">
      <div className="flex h-[28rem] rounded-md border border-edge font-mono text-base leading-6 md:text-xs md:leading-5">
        <div
          ref={gutter}
          aria-hidden
          className="shrink-0 select-none overflow-hidden rounded-l-md bg-sunken pt-2 pb-8 text-right text-muted"
        >
          {numbers.map((number) => (
            <div key={number} className={clsx("min-w-9 px-2", faulty.has(number) && "bg-bad-tint font-bold text-bad")}>
              {number}
            </div>
          ))}
        </div>
        <textarea
          aria-label="Policy text"
          aria-invalid={faults.length > 0}
          value={text}
          onChange={({ target }) => setText(target.value)}
          onScroll={({ currentTarget }) => gutter.current?.scrollTo({ top: currentTarget.scrollTop })}
          wrap="off"
          spellCheck={false}
          autoCapitalize="off"
          className="min-w-0 flex-1 resize-none rounded-r-md bg-surface p-2"
        />
      </div>
      <div className="flex items-center justify-between gap-3">
        <p className="text-muted text-xs">JSON or YAML, validated as you type. Comments are not saved: use the note.</p>
        <Button small disabled={!draft} onClick={() => draft && setText(formatPolicy(draft, other))}>
          Show as {other.toUpperCase()}
        </Button>
      </div>
    </div>
  );
}
