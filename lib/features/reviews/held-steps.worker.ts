// Opening a held step means decrypting and parsing up to 4 MB.
import type { Review } from "@/lib/base/db/types";
import { textOf } from "@/lib/base/json";
import { defineReads, type Source } from "@/lib/features/reader/reads";
import { Keyring, type Ring } from "@/lib/ledger/keyring";
import type { ReviewStanding } from "./answers";
import { fieldsOf } from "./held-fields";
import { heldStepOf } from "./held-step";

/** Arguments are never cut, so a list ends with the ballot that takes it past this many characters of them. */
export const MAX_LISTED_ARGS_LENGTH = 8_000_000;

type Hold = Pick<Review, "id" | "seq">;

const open = ({ db, settings }: Source, ring: Ring, hold: Hold) =>
  heldStepOf(new Keyring(ring, settings).keys(), db, hold);

export default defineReads("held-steps", {
  isShown: async (source: Source, ring: Ring, hold: Hold) => (await open(source, ring, hold)) !== undefined,

  async review(source: Source, ring: Ring, standing: ReviewStanding) {
    const held = await open(source, ring, standing);
    return { ...standing, approvable: held !== undefined, held };
  },

  async fields(source: Source, ring: Ring, hold: Hold) {
    const step = await open(source, ring, hold);
    return { fields: step ? fieldsOf(step) : null };
  },

  async ballots(source: Source, ring: Ring, standings: ReviewStanding[], mayRead: boolean) {
    const ballots = [];
    let length = 0;
    for (const standing of standings) {
      const held = mayRead ? await open(source, ring, standing) : undefined;
      ballots.push({ ...standing, approvable: held !== undefined, args: held?.args ?? null });
      length += textOf(held?.args).length;
      if (length > MAX_LISTED_ARGS_LENGTH) break;
    }
    return { ballots };
  },
});
