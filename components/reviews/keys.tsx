"use client";
import { Keyboard } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { Checkbox } from "@/components/ui/field";

const KEYS = {
  j: "Next item",
  k: "Previous item",
  h: "The most urgent hold",
  c: "Confirm a flag, and go to the next",
  f: "Mark a false alarm, and go to the next",
  a: "Scroll through a hold; at its end, approve it and go to the next",
  r: "Reject a hold, and go to the next",
  u: "Undo your last label, assignment or bulk action",
  e: "Correct a label",
  R: "Reopen a closed flag",
  n: "Add a note",
  i: "Assign",
  m: "Mute this kind of flag",
  w: "Show the whole of a long step",
  o: "Open the run",
  x: "Select this item",
  X: "Select all that are listed, or none",
  b: "Act on the selection",
  "?": "This help",
};
export type KeyName = keyof typeof KEYS;

const KEYS_OFF = "checksix.review-keys-off";
const TYPING = "input:not([type=checkbox]), textarea";
/** Letters that follow each other within this spell one option of a select, as browsers have it. */
const SPELLING_MS = 1000;

/** Put it in a button or a link, and the key presses that. So a key can do only what its button could. */
export function Key({ name }: { name: KeyName }) {
  return (
    <kbd aria-hidden data-key={name} className="rounded border border-current/40 px-1 font-mono text-xs max-md:hidden">
      {name}
    </kbd>
  );
}

export type IsForFilter = (event: KeyboardEvent) => boolean;

/**
 * Gives whether a key is meant for the filter that has the focus. After a choice there, keys are the queue's again.
 * Call it beside the filters, since a choice replaces the list.
 */
export function useIsForFilter(): IsForFilter {
  const filter = useRef({ isChosen: false, spelledAt: Number.NEGATIVE_INFINITY });
  useEffect(() => {
    const note = ({ type }: Event) => {
      filter.current.isChosen = type === "change";
    };
    for (const type of ["change", "focusin"]) addEventListener(type, note);
    return () => {
      for (const type of ["change", "focusin"]) removeEventListener(type, note);
    };
  }, []);
  return ({ key, timeStamp }) => {
    const { isChosen, spelledAt } = filter.current;
    if (!(document.activeElement instanceof HTMLSelectElement)) return false;
    if (isChosen && timeStamp - spelledAt > SPELLING_MS && Object.hasOwn(KEYS, key)) return false;
    if (key.length === 1) filter.current.spelledAt = timeStamp;
    return true;
  };
}

/** `moves` may repeat while their key is held down. Buttons never do, so a stuck key decides one item at most. */
export function useKeys(moves: Partial<Record<KeyName, () => void>>, isForFilter: IsForFilter): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    if (event.ctrlKey || event.metaKey || event.altKey || isForFilter(event) || !Object.hasOwn(KEYS, event.key)) return;
    if (document.querySelector("dialog[open]") || document.activeElement?.matches(TYPING)) return;
    if (localStorage.getItem(KEYS_OFF)) return;
    event.preventDefault();
    const move = moves[event.key as KeyName];
    if (move) move();
    else if (!event.repeat)
      document.querySelector(`[data-key="${event.key}"]`)?.closest<HTMLElement>("button, a")?.click();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKeyDown(event);
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  }, []);
}

export function KeysHelp() {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)} className="max-md:hidden">
        <Keyboard aria-hidden />
        Keys <Key name="?" />
      </Button>
      {open && (
        <Dialog title="Keys" onClose={() => setOpen(false)}>
          <dl className="mb-3 grid grid-cols-[2rem_1fr] gap-y-1.5">
            {Object.entries(KEYS).flatMap(([name, does]) => [
              <dt key={name}>
                <kbd className="rounded border px-1.5 font-mono text-xs">{name}</kbd>
              </dt>,
              <dd key={does}>{does}</dd>,
            ])}
          </dl>
          <Checkbox
            label="Use these keys in this browser"
            defaultChecked={!localStorage.getItem(KEYS_OFF)}
            onChange={({ target }) =>
              target.checked ? localStorage.removeItem(KEYS_OFF) : localStorage.setItem(KEYS_OFF, "1")
            }
          />
        </Dialog>
      )}
    </>
  );
}
