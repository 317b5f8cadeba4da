// The notes that checks keep after an erasure. Digests can confirm a guess, so only those of an injection stay.

import type { Json } from "@/lib/base/json";
import type { CallNote } from "../invariants/calls";
import { type InversionNote, noteOf } from "../inversion/note";
import { ERASED_NOTE, type PastStep } from "../run/history";

type Notes = PastStep["notes"];

function ofInversion({ choice, resources, output, ...measures }: InversionNote): InversionNote {
  return { ...measures, choiceErased: choice !== undefined || measures.choiceErased || undefined };
}

const outcomeOf = ({ target, otherTargets, wish, offers, ...outcome }: CallNote): CallNote => outcome;

/** By check. The note of a check that is not here goes whole. */
const REMAINS: Record<string, (note: Json) => Json> = {
  injection: () => ERASED_NOTE,
  grounding: () => ERASED_NOTE,
  inversion: (note) => ofInversion(note as InversionNote),
  "E-2": (note) => outcomeOf(note as CallNote),
  "O-4": (side) => side,
  "C-1": (neededVote) => neededVote,
};

export const hasInjectionMarks = ({ injection }: Notes): boolean => typeof injection === "string";

/** With its marks, the `acted_on` guard goes on as before. Without them, it holds every call of the run. */
export function erasedNotes(notes: Notes, { keepMarks }: { keepMarks: boolean }): Notes {
  const kept: Notes = {};
  for (const [check, note] of Object.entries(notes)) {
    const remains = check === "injection" && keepMarks ? note : note === undefined ? note : REMAINS[check]?.(note);
    if (remains !== undefined && JSON.stringify(remains) !== "{}") kept[check] = remains;
  }
  return kept;
}

/** For a step that is kept with some of its text hidden. Its choice is no digest, and the charts need it. */
export function notesWithoutDigests(notes: Notes): Notes {
  const { output, ...inversion } = noteOf({ notes });
  return { ...erasedNotes(notes, { keepMarks: false }), inversion: notes.inversion && inversion };
}
