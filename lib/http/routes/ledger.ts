import type { ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { z } from "zod";
import { positionField } from "@/lib/base/paging";
import { codeOf } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import {
  checkpointWebhookSchema,
  removeCheckpointWebhook,
  setCheckpointWebhook,
} from "@/lib/features/records/checkpoint-webhook";
import { downloadLedger } from "@/lib/features/records/download";
import { eraseRun, erasureSchema } from "@/lib/features/records/erasure/erase-run";
import { retentionSchema, setRetention } from "@/lib/features/records/erasure/retention";
import { bundleSchema, writeBundle } from "@/lib/features/records/evidence-bundle";
import { entriesOfDrill, entriesOfHalt, entryAlone } from "@/lib/features/records/evidence-subjects";
import { proveGrowth } from "@/lib/features/records/queries";
import { ledgerFilterSchema } from "@/lib/features/records/search";
import { signHead } from "@/lib/features/records/sign-head";
import { route } from "../route";

const CONTENT_TYPES = { json: "application/json", jsonl: "application/jsonl", csv: "text/csv; charset=utf-8" };
const BUNDLE = { mediaTypes: [CONTENT_TYPES.json], schema: bundleSchema };

/** `name` is ours, never a caller's text. */
async function sendFile(
  response: ServerResponse,
  name: string,
  format: keyof typeof CONTENT_TYPES,
  parts: AsyncIterable<string>,
) {
  response.writeHead(200, {
    "content-type": CONTENT_TYPES[format],
    "content-disposition": `attachment; filename="${name}.${format}"`,
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
  });
  async function* sharingTheThread() {
    for await (const part of parts) {
      yield part;
      // SQLite answers without ever yielding, and steps must not wait for a download.
      await nextTurn();
    }
  }
  await pipeline(sharingTheThread, response).catch((error) => {
    if (codeOf(error) !== "ERR_STREAM_PREMATURE_CLOSE") throw error;
  });
}

async function sendEvidence(core: Core, response: ServerResponse, name: string, seqs: number[]) {
  await sendFile(response, name, "json", writeBundle(core.db, await signHead(core.db, core.settings), seqs));
}

export const ledgerRoutes = [
  route("GET /v1/ledger/checkpoint", {
    access: "viewer",
    summary: "A signed checkpoint of the ledger as it stands, and the key that verifies it.",
    handle: ({ core }) => signHead(core.db, core.settings),
  }),
  route("GET /v1/ledger/consistency", {
    access: "viewer",
    summary: "The proof that the ledger at one size grew from the ledger at a smaller one.",
    query: z.object({ from: positionField, to: positionField }),
    handle: ({ core, query }) => proveGrowth(core.db, query),
  }),
  route("GET /v1/ledger/export", {
    access: "viewer",
    summary: "The ledger, or the entries that match a filter, as JSON Lines or CSV.",
    sends: { mediaTypes: ["application/jsonl", "text/csv"] },
    query: ledgerFilterSchema.extend({ format: z.enum(["jsonl", "csv"]).default("jsonl") }),
    handle: async ({ core, query: { format, ...filter }, response }) =>
      sendFile(response, "ledger", format, await downloadLedger(core.db, core.settings, format, filter)),
  }),
  route("GET /v1/ledger/entries/{seq}/evidence", {
    access: "viewer",
    summary: "One entry with its inclusion proof and a signed checkpoint.",
    params: z.object({ seq: positionField }),
    sends: BUNDLE,
    handle: async ({ core, params: { seq }, response }) =>
      sendEvidence(core, response, `entry-${seq}`, await entryAlone(core.db, seq)),
  }),
  route("GET /v1/halts/{id}/evidence", {
    access: "viewer",
    summary: "The entries behind a halt's receipt, with their proofs and a signed checkpoint.",
    sends: BUNDLE,
    handle: async ({ core, params, response }) =>
      sendEvidence(core, response, params.id, await entriesOfHalt(core.db, params.id)),
  }),
  route("GET /v1/drills/{id}/evidence", {
    access: "viewer",
    summary: "The entries behind a drill's report, with their proofs and a signed checkpoint.",
    sends: BUNDLE,
    handle: async ({ core, params, response }) =>
      sendEvidence(core, response, params.id, await entriesOfDrill(core.db, params.id)),
  }),
  route("PUT /v1/ledger/checkpoint-webhook", {
    access: "admin",
    summary: "Send checkpoints to an address. The secret that signs the webhooks is shown once.",
    body: checkpointWebhookSchema,
    handle: ({ core, caller, body }) => setCheckpointWebhook(core, caller.actor, body),
  }),
  route("DELETE /v1/ledger/checkpoint-webhook", {
    access: "admin",
    summary: "Stop sending checkpoints.",
    handle: ({ core, caller }) => removeCheckpointWebhook(core, caller.actor),
  }),
  route("PUT /v1/ledger/retention", {
    access: "admin",
    summary: "Set the age at which the content of runs is erased.",
    body: retentionSchema,
    handle: ({ core, caller, body }) => setRetention(core, caller.actor, body),
  }),
  route("POST /v1/agents/{name}/runs/{run}/erase", {
    access: "admin",
    summary: "Erase the content of a run and its children, and say what stays. 202 means that the files still hold it.",
    otherStatus: 202,
    body: erasureSchema,
    async handle({ core, caller, params, body, response }) {
      const erasure = await eraseRun(core, caller.actor, params.name, params.run, body);
      if (!erasure.done) response.statusCode = 202;
      return erasure;
    },
  }),
];
