"use client";
import clsx from "clsx";
import { X } from "lucide-react";
import { type ReactNode, type SyntheticEvent, useEffect, useId, useRef, useState } from "react";
import type { Result } from "@/lib/base/result";
import { Button, type ButtonVariant } from "./button";
import { ReasonField } from "./field";
import { Form, type FormProps } from "./form";
import { Notice } from "./notice";
import { type Needs, RoleButton } from "./role-button";
import { Sentence } from "./text";

interface DialogProps {
  title: ReactNode;
  wide?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** Open for as long as it is rendered. The browser traps the focus and handles Escape. */
export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const [isKeptOpen, setIsKeptOpen] = useState(false);
  /** A browser lets a page refuse only one Escape in a row, so the dialog closes, and opens again. */
  function onEscape({ target, currentTarget: own }: SyntheticEvent<HTMLDialogElement>) {
    if (target !== own) return;
    const hasSecret = own.querySelector("[data-shown-once]") !== null;
    const awaitsAnswer = own.querySelector("form[aria-busy=true]") !== null;
    if (!hasSecret && !awaitsAnswer) return onClose();
    own.showModal();
    setIsKeptOpen(hasSecret);
  }
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => (opener instanceof HTMLElement ? opener.focus() : undefined);
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={titleId}
      onClose={onEscape}
      className={clsx(
        "mx-auto mt-[6vh] max-h-[88vh] w-[calc(100%-1.5rem)] whitespace-normal rounded-xl border bg-surface p-5 text-left font-normal text-ink text-sm shadow-2xl backdrop:bg-[#0009]",
        wide ? "max-w-3xl" : "max-w-md",
      )}
    >
      <h2 id={titleId} className="wrap-anywhere mb-3 pr-8 font-semibold text-base">
        {typeof title === "string" ? <Sentence>{title}</Sentence> : title}
      </h2>
      {isKeptOpen && (
        <div className="mb-3">
          <Notice tone="warn">Escape would lose what is shown only once. When you have a copy, use Close.</Notice>
        </div>
      )}
      {children}
      <Button variant="quiet" small aria-label="Close" onClick={onClose} className="absolute top-4 right-3">
        <X aria-hidden />
      </Button>
    </dialog>
  );
}

interface FormDialogProps<Value> extends Omit<FormProps<Value>, "onCancel">, Needs {
  /** The button that opens it. */
  trigger: ReactNode;
  triggerVariant?: ButtonVariant;
  small?: boolean;
  /** The words of the trigger, unless given. */
  title?: ReactNode;
  wide?: boolean;
  /** Shown in place of the form once it has succeeded. Without it, the dialog closes. */
  result?(value: Value): ReactNode;
}

/** A button that opens a form, which sends one command. */
export function FormDialog<Value>({
  trigger,
  triggerVariant,
  small,
  needs,
  over,
  lockedBecause,
  title = trigger,
  wide,
  result,
  onDone,
  ...form
}: FormDialogProps<Value>) {
  const [state, setState] = useState<"closed" | "open" | { value: Value }>("closed");
  const close = () => setState("closed");
  function done(value: Value) {
    setState(result ? { value } : "closed");
    onDone?.(value);
  }
  return (
    <>
      <RoleButton
        needs={needs}
        over={over}
        lockedBecause={lockedBecause}
        variant={triggerVariant}
        small={small}
        onClick={() => setState("open")}
      >
        {trigger}
      </RoleButton>
      {state !== "closed" && (
        <Dialog title={title} wide={wide} onClose={close}>
          {state === "open" ? <Form {...form} onDone={done} onCancel={close} /> : result?.(state.value)}
        </Dialog>
      )}
    </>
  );
}

interface ReasonDialogProps<Value> extends Omit<FormDialogProps<Value>, "submit"> {
  submit(reason: string): Promise<Result<Value>>;
}

/** For a command that needs only a reason. The children say what it will do. */
export function ReasonDialog<Value>({ submit, children, ...dialog }: ReasonDialogProps<Value>) {
  return (
    <FormDialog {...dialog} submit={({ text }) => submit(text("reason"))}>
      {children}
      <ReasonField />
    </FormDialog>
  );
}

interface RemoveDialogProps<Value> extends Omit<FormDialogProps<Value>, "trigger" | "title" | "submitLabel"> {
  /** Such as "Revoke" or "End". */
  verb?: string;
  /** What is taken away, for the title. */
  name: string;
  submitLabel?: string;
}

/** Asks before it takes something away. The children say what is lost. */
export function RemoveDialog<Value>({ verb = "Remove", name, ...dialog }: RemoveDialogProps<Value>) {
  return (
    <FormDialog small trigger={verb} title={`${verb} ${name}`} submitLabel={`${verb} it`} variant="stop" {...dialog} />
  );
}
