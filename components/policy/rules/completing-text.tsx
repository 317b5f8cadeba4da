"use client";
import { type ComponentProps, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Button } from "@/components/ui/button";
import { TextArea } from "@/components/ui/field";
import { Name } from "@/components/ui/text";
import type { Completion } from "./completions";

type Props = Omit<ComponentProps<typeof TextArea>, "value"> & {
  value: string;
  onValue(value: string): void;
  complete(beforeCaret: string): Completion;
};

/** A text with what could come next under it, as buttons: Tab reaches them, and a finger does too. */
export function CompletingText({ value, onValue, complete, ...props }: Props) {
  const area = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState<number>();
  const { typed = "", options = [], closing = "" } = caret === undefined ? {} : complete(value.slice(0, caret));

  function accept(option: string) {
    const [before, after] = [value.slice(0, (caret ?? 0) - typed.length) + option + closing, value.slice(caret)];
    flushSync(() => onValue(before + (after.startsWith(closing) ? after.slice(closing.length) : after)));
    area.current?.setSelectionRange(before.length, before.length);
    area.current?.focus();
    setCaret(before.length);
  }

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: It only hears that the focus has left the text and its options.
    <div
      className="flex min-w-0 flex-col gap-1"
      onBlur={({ currentTarget, relatedTarget }) => currentTarget.contains(relatedTarget) || setCaret(undefined)}
    >
      <TextArea
        ref={area}
        value={value}
        onChange={({ target }) => {
          onValue(target.value);
          setCaret(target.selectionStart);
        }}
        onSelect={({ currentTarget }) => setCaret(currentTarget.selectionStart)}
        spellCheck={false}
        autoCapitalize="off"
        className="field-sizing-content resize-none font-mono md:text-xs!"
        {...props}
      />
      {/* It keeps its height when empty, so that nothing moves under a click elsewhere. */}
      <fieldset
        aria-label={`Completions of ${props.label}`}
        className="flex h-8 min-w-0 gap-1 overflow-x-auto [scrollbar-width:thin]"
      >
        {options.map((option) => (
          <Button key={option} small onMouseDown={(event) => event.preventDefault()} onClick={() => accept(option)}>
            <Name className="font-mono font-normal">{option}</Name>
          </Button>
        ))}
      </fieldset>
    </div>
  );
}
