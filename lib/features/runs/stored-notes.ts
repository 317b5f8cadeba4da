// A digest can confirm a guess at the text behind it. So where the ledger hides any of a step's text, the checks' notes
// are sealed. Should the secret be lost, what is left in the clear reads as the notes of an erased step.
import { fromStored } from "@/lib/base/parse";
import { sealText, unsealText } from "@/lib/base/sealing";
import type { Tx } from "@/lib/ledger/transaction";
import { notesWithoutDigests } from "@/lib/rules/judging/erased-notes";
import type { PastStep } from "@/lib/rules/run/history";

type Notes = PastStep["notes"];

const PURPOSE = "notes";

export function writeNotes({ keyFor }: Tx, notes: Notes, { hidesText }: { hidesText: boolean }): string | undefined {
  const whole = JSON.stringify(notes);
  if (whole === "{}") return undefined;
  if (!hidesText) return whole;
  return JSON.stringify({ ...notesWithoutDigests(notes), sealed: sealText(keyFor(PURPOSE), PURPOSE, whole) });
}

export function readNotes({ keyFor }: Tx, stored: string | null): Notes {
  const notes = fromStored<Notes>(stored ?? "{}");
  if (typeof notes.sealed !== "string") return notes;
  const whole = unsealText(keyFor(PURPOSE), PURPOSE, notes.sealed);
  return whole === undefined ? notes : fromStored(whole);
}
