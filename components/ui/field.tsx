"use client";
import clsx from "clsx";
import { type ComponentProps, createContext, type ReactNode, useContext, useId } from "react";
import { MAX_NOTE_LENGTH } from "@/lib/rules/fields";
import type { FieldFault } from "./field-fault";

/** 16 px on a phone, where anything smaller makes the browser zoom in. */
export const CONTROL =
  "w-full min-w-0 rounded-md border border-edge bg-surface px-2.5 [select&]:pr-7 text-base placeholder:text-muted aria-invalid:border-bad md:text-sm";

interface Labelled {
  label: string;
  hint?: ReactNode;
}

/** What the server had against the form that a field is in. */
export const FaultContext = createContext<FieldFault | undefined>(undefined);

interface FieldProps extends Labelled {
  control(props: { id: string; "aria-describedby"?: string; "aria-invalid"?: true }): ReactNode;
}

function Field({ label, hint, control }: FieldProps) {
  const [id, fault] = [useId(), useContext(FaultContext)];
  const isAtFault = fault?.controlId === id;
  const describedBy = clsx(isAtFault && `${id}-fault`, hint && `${id}-hint`);
  return (
    <div className="flex min-w-0 flex-col gap-1">
      <label htmlFor={id} className="font-medium">
        {label}
      </label>
      {control({ id, "aria-describedby": describedBy || undefined, "aria-invalid": isAtFault || undefined })}
      {isAtFault && (
        <p id={`${id}-fault`} role="alert" className="wrap-anywhere text-bad">
          {fault.message}
        </p>
      )}
      {hint && (
        <p id={`${id}-hint`} className="text-muted text-xs">
          {hint}
        </p>
      )}
    </div>
  );
}

/** With no `max`, a browser takes years of six digits, which `Date` cannot read. */
export const LATEST: Record<string, string> = { date: "9999-12-31", "datetime-local": "9999-12-31T23:59" };

export function Input({ label, hint, className, ...props }: Labelled & ComponentProps<"input">) {
  const control = (ids: object) => (
    <input {...ids} max={LATEST[props.type ?? ""]} className={clsx(CONTROL, "h-9", className)} {...props} />
  );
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
