"use client";
import { Check, Copy } from "lucide-react";
import { useRef, useState } from "react";
import { Button } from "./button";

/** A secret, a link or a snippet to take away. */
export function CopyBlock({ text, label }: { text: string; label: string }) {
  const block = useRef<HTMLPreElement>(null);
  const [copied, setCopied] = useState<string>();
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(text);
    } catch {
      // Plain HTTP has no clipboard, so the text is selected for copying by hand.
      if (block.current) getSelection()?.selectAllChildren(block.current);
    }
  }
  return (
    <figure aria-label={label} className="flex items-start gap-2 rounded-md bg-sunken py-2 pr-2 pl-3">
      <pre ref={block} className="wrap-anywhere min-w-0 flex-1 whitespace-pre-wrap py-1 font-mono text-xs leading-5">
        {text}
      </pre>
      <Button small onClick={copy} aria-label={`Copy ${label}`}>
        {copied === text ? <Check aria-hidden /> : <Copy aria-hidden />}
        {copied === text ? "Copied" : "Copy"}
      </Button>
    </figure>
  );
}

/** A dialog that holds this does not close on Escape. */
export function ShownOnce({ label, text }: { label: string; text: string }) {
  return (
    <div data-shown-once className="flex flex-col gap-2">
      <p>Copy the {label.toLowerCase()} now: it is not shown again.</p>
      <CopyBlock label={label} text={text} />
    </div>
  );
}
