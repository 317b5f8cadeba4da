"use client";
import clsx from "clsx";
import { type ComponentProps, useState } from "react";
import { CONTROL } from "@/components/ui/field";

/** What is no number goes into the draft as text, so that validation names it and no limit is silently dropped. */
function valueOfTyped(typed: string): number | string | undefined {
  if (typed.trim() === "") return undefined;
  return Number.isFinite(Number(typed)) ? Number(typed) : typed;
}

type NumberInputProps = Omit<ComponentProps<"input">, "value" | "onChange"> & {
  value: unknown;
  onValue(value: number | string | undefined): void;
};

/** Props for an input that keeps "0." on the screen while the draft holds 0. */
export function useNumberInput(value: unknown, onValue: NumberInputProps["onValue"]): ComponentProps<"input"> {
  const [typed, setTyped] = useState("");
  return {
    inputMode: "decimal",
    value: valueOfTyped(typed) === value ? typed : String(value ?? ""),
    onChange({ target }) {
      setTyped(target.value);
      onValue(valueOfTyped(target.value));
    },
  };
}

export function NumberInput({ value, onValue, className, ...props }: NumberInputProps) {
  return <input {...useNumberInput(value, onValue)} className={clsx(CONTROL, "h-9", className)} {...props} />;
}
