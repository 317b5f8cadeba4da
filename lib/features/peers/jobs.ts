import { SECOND_MS } from "@/lib/base/time";
import type { Job } from "@/lib/features/core";
import type { Store } from "@/lib/ledger/store";
import { INDICATORS_TO_CONFIRM } from "@/lib/rules/inversion/guard";
import { MEASURER } from "./facts";
import { contestSurface } from "./surfaces";

const TRIALS_PER_SIGNATURE = 50;
const MAX_SIGNATURES_PER_PASS = 4;

/** Puts a contest's prediction surface in the ledger every so many trials, and early if it is confirmed before that. */
export async function signSurfaces({ db, writer }: Store): Promise<void> {
  const confirmed = { indicators: { gte: INDICATORS_TO_CONFIRM }, signedSeq: null };
  const due = await db.contest.findMany({
    where: { OR: [{ unsigned: { gte: TRIALS_PER_SIGNATURE } }, confirmed] },
    orderBy: { unsigned: "desc" },
    take: MAX_SIGNATURES_PER_PASS,
  });
  for (const contest of due) {
    const { id, agent, peer, signedSeq } = contest;
    const { sentence, ...signature } = await contestSurface(db, contest);
    await writer.write(async (tx) => {
      // Another core may have signed it meanwhile.
      const data = { signedSeq: signature.decisions === 0 ? id : tx.nextSeq, unsigned: 0 };
      if ((await tx.db.contest.updateMany({ where: { id, signedSeq }, data })).count === 0) return;
      // A race for a resource has no recurring choice to predict.
      if (signature.decisions === 0) return;
      tx.append({ kind: "surface.signed", actor: MEASURER, agent, facts: { contest: id, peer, ...signature } });
    });
  }
}

export const peerJobs: Job[] = [
  {
    name: "prediction surfaces",
    whenFailing: "Prediction surfaces are not being signed",
    screen: "/peers",
    everyMs: 10 * SECOND_MS,
    run: signSurfaces,
  },
];
