import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { positionField } from "@/lib/base/paging";
import { contestParamsSchema, readContest } from "@/lib/features/peers/contest-screen";
import { listObservations, observationsParamsSchema } from "@/lib/features/peers/observations-screen";
import { peersParamsSchema, readPeers } from "@/lib/features/peers/peers-screen";
import { provenanceReceipt, traceForward } from "@/lib/features/peers/trace";

const stepParamsSchema = z.object({ seq: positionField });

export const peersSource = defineSource({
  name: "peers",
  params: peersParamsSchema,
  load: (db, params, { now }) => readPeers(db, params, now),
});

export const contestSource = defineSource({
  name: "contest",
  params: contestParamsSchema,
  load: (db, params, { now }) => readContest(db, params, now),
});

export const observationsSource = defineSource({
  name: "observations",
  params: observationsParamsSchema,
  load: listObservations,
});

export const provenanceSource = defineSource({
  name: "provenance",
  params: stepParamsSchema,
  load: async (db, { seq }) => ({ receipt: await provenanceReceipt(db, seq) }),
});

export const traceSource = defineSource({
  name: "trace",
  params: stepParamsSchema,
  load: async (db, { seq }) => ((await provenanceReceipt(db, seq)) ? traceForward(db, seq) : null),
});
