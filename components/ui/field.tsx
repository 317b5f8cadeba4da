"use client";
import clsx from "clsx";
import { type ComponentProps, type ReactNode, useId } from "react";
import { MAX_NOTE_LENGTH } from "@/lib/rules/fields";

/** 16 px on a phone, where anything smaller makes the browser zoom in. */
export const CONTROL =
  "w-full min-w-0 rounded-md border border-edge bg-surface px-2.5 [select&]:pr-7 text-base placeholder:text-muted md:text-sm";

interface Labelled {
  label: string;
  hint?: ReactNode;
}

interface FieldProps extends Labelled {
  control(props: { id: string; "aria-describedby"?: string }): ReactNode;
}

function Field({ label, hint, control }: FieldProps) {
  const id = useId();
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      {control({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} className="text-muted text-xs">
          {hint}
        </p>
      )}
    </div>
  );
}

export function Input({ label, hint, className, ...props }: Labelled & ComponentProps<"input">) {
  const control = (ids: object) => <input {...ids} className={clsx(CONTROL, "h-9", className)} {...props} />;
  return <Field label={label} hint={hint} control={control} />;
}

/** Why a person does something. The ledger keeps it under their name. */
export function ReasonField(props: Pick<Labelled, "hint"> & ComponentProps<"input">) {
  return <Input label="Reason" name="reason" required maxLength={MAX_NOTE_LENGTH} autoComplete="off" {...props} />;
}

export function TextArea({ label, hint, className, ...props }: Labelled & ComponentProps<"textarea">) {
  const control = (ids: object) => <textarea {...ids} className={clsx(CONTROL, "py-2", className)} {...props} />;
  return <Field label={label} hint={hint} control={control} />;
}

export type Option = string | { value: string; label: string };

/** From each value to its label. */
export const optionsOf = (labels: Record<string, string>): Option[] =>
  Object.entries(labels).map(([value, label]) => ({ value, label }));

export function Options({ options }: { options: readonly Option[] }) {
  return options.map((option) => {
    const { value, label } = typeof option === "string" ? { value: option, label: option } : option;
    return (
      <option key={value} value={value}>
        {label}
      </option>
    );
  });
}

export function Select({
  label,
  hint,
  options,
  className,
  ...props
}: Labelled & { options: readonly Option[] } & ComponentProps<"select">) {
  const control = (ids: object) => (
    <select {...ids} className={clsx(CONTROL, "h-9", className)} {...props}>
      <Options options={options} />
    </select>
  );
  return <Field label={label} hint={hint} control={control} />;
}

export function Checkbox({ label, ...props }: { label: ReactNode } & ComponentProps<"input">) {
  return (
    <label className="flex min-h-6 items-center gap-2">
      <input type="checkbox" className="size-4 shrink-0 accent-ink" {...props} />
      {label}
    </label>
  );
}
