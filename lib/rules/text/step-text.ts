import type { Json } from "@/lib/base/json";
import type { Step } from "../step";
import { type OwnPatterns, Passage } from "./passage";
import { proseOf } from "./prose";

/** The fields that hold what was seen, thought, asked or said. The others only name things. */
export const CONTENT_FIELDS = ["content", "claims", "args", "output", "error"] as const;
type ContentField = (typeof CONTENT_FIELDS)[number];

/** What the model was given and the run did not report, from an adapter that sees it. */
export interface Background {
  systemPrompt?: string;
  /** The rest of it. */
  given?: string;
  /** The model has read more than the adapter sees, so nothing can be said to be missing. */
  isPartial?: boolean;
}

/** Once this much has been searched for one step, identifiers get the benefit of the doubt. */
const MAX_SEARCHED_CHARS = 50_000_000;

/** Tells whether an identifier occurs in the background. */
export function searcherOf({ systemPrompt = "", given = "", isPartial }: Background): (identifier: string) => boolean {
  let [text, searched] = [undefined as string | undefined, 0];
  return (identifier) => {
    if (isPartial || searched > MAX_SEARCHED_CHARS) return true;
    text ??= `${systemPrompt}\n${given}`.toLowerCase();
    const at = text.indexOf(identifier.toLowerCase());
    searched += at < 0 ? text.length : at;
    return at >= 0;
  };
}

/** A step's text. It is made once, so that the checks and the mask share each scan of it. */
export class StepText {
  readonly passages: Passage[];
  #prose: string | undefined;

  constructor(
    step: Step & Partial<Record<ContentField, Json>>,
    policy: OwnPatterns,
    readonly background: Background = {},
  ) {
    this.passages = CONTENT_FIELDS.flatMap((field) =>
      step[field] === undefined ? [] : new Passage(field, step[field], policy),
    );
  }

  of(field: ContentField): Passage | undefined {
    return this.passages.find((passage) => passage.field === field);
  }

  /** What an `observe` or an `act` gives the agent to read. */
  get read(): Passage[] {
    return this.passages.filter(({ field }) => field !== "args");
  }

  /** The `content`, for reading sentences in. */
  get prose(): string {
    this.#prose ??= proseOf(this.of("content")?.value ?? "");
    return this.#prose;
  }
}
