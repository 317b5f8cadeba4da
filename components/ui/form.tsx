"use client";
import { LoaderCircle } from "lucide-react";
import { type FormEvent, type MouseEvent, type ReactNode, useState } from "react";
import { z } from "zod";
import { useCommand } from "@/components/live/use-command";
import type { Result } from "@/lib/base/result";
import { Button, type ButtonVariant } from "./button";
import { FaultContext } from "./field";
import { type FieldFault, faultIn, withoutPath } from "./field-fault";
import { FailureNotice } from "./notice";
import { useInBrowser } from "./time";

export interface Values {
  /** A field's text, or "" if it has none. */
  text(name: string): string;
  /** Undefined if the field is empty. */
  optional(name: string): string | undefined;
  /** The option that a select holds. */
  choice<Option extends string>(name: string, options: readonly Option[]): Option;
  /** A comma-separated field. */
  list(name: string): string[];
  all(name: string): string[];
}

export const listIn = (text: string): string[] =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

function valuesOf(data: FormData): Values {
  const all = (name: string) => data.getAll(name).filter((value) => typeof value === "string");
  const text = (name: string) => all(name)[0] ?? "";
  const list = (name: string) => listIn(text(name));
  const optional = (name: string) => text(name).trim() || undefined;
  return { all, text, list, optional, choice: (name, options) => z.enum(options).parse(text(name)) };
}

export interface FormProps<Value> {
  submit(values: Values): Promise<Result<Value>>;
  submitLabel: string;
  variant?: ButtonVariant;
  /** Sending it twice does no harm, so even the second click of a double click counts. */
  isRepeatable?: boolean;
  onDone?(value: Value): void;
  onCancel?(): void;
  children?: ReactNode;
}

/** The answer to the first click may come before the second, or the first may have opened the form. */
function ignoreSecondClick(event: MouseEvent) {
  if (event.detail > 1) event.preventDefault();
}

/**
 * Sends a command. If it fails, what was typed stays, and the reason stands beside the field at fault. Give a field
 * `data-path` if the request knows it by another name.
 */
export function Form<Value>({
  submit,
  submitLabel,
  variant = "primary",
  isRepeatable,
  onDone,
  onCancel,
  children,
}: FormProps<Value>) {
  const { run, pending, failure } = useCommand(submit);
  const [fault, setFault] = useState<FieldFault>();
  // Until scripts have loaded, the browser would submit the form itself.
  const ready = useInBrowser();
  async function onSubmit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = event.currentTarget;
    setFault(undefined);
    const result = await run(valuesOf(new FormData(form)));
    if (!result.failure) return onDone?.(result.value);
    const found = faultIn(form, result.failure);
    setFault(found);
    if (found) document.getElementById(found.controlId)?.focus();
  }
  return (
    <form method="post" onSubmit={onSubmit} aria-busy={pending} className="flex flex-col gap-3">
      <FaultContext value={fault}>{children}</FaultContext>
      {failure && !fault && <FailureNotice failure={withoutPath(failure)} />}
      <div className="mt-1 flex flex-wrap justify-end gap-2">
        {onCancel && <Button onClick={onCancel}>Cancel</Button>}
        <Button
          type="submit"
          variant={variant}
          disabled={pending || !ready}
          onClick={isRepeatable ? undefined : ignoreSecondClick}
        >
          {pending && <LoaderCircle aria-hidden className="motion-safe:animate-spin" />}
          {submitLabel}
        </Button>
      </div>
    </form>
  );
}
