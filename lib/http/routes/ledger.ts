import { z } from "zod";
import { positionField } from "@/lib/base/paging";
import { beyondReach } from "@/lib/features/fleet/people/guards";
import type { Read } from "@/lib/features/reader/reads";
import { verificationSchema } from "@/lib/features/records/answers";
import {
  checkpointWebhookSchema,
  removeCheckpointWebhook,
  setCheckpointWebhook,
} from "@/lib/features/records/checkpoint-webhook";
import downloads from "@/lib/features/records/downloads.worker";
import { eraseRun, erasureSchema } from "@/lib/features/records/erasure/erase-run";
import { retentionSchema, setRetention } from "@/lib/features/records/erasure/retention";
import { bundleSchema } from "@/lib/features/records/evidence-bundle";
import { proveGrowth } from "@/lib/features/records/queries";
import { reportFileSchema, reportQuerySchema, reportSchema } from "@/lib/features/records/reports/format";
import reports from "@/lib/features/records/reports/reports.worker";
import { ledgerFilterSchema } from "@/lib/features/records/search";
import { nameLedger, signHead } from "@/lib/features/records/sign-head";
import { verificationRequestSchema } from "@/lib/features/records/verification";
import { ownErasure } from "../limited";
import { route } from "../route";
import { sendRead } from "../send-read";

const CONTENT_TYPES = {
  html: "text/html; charset=utf-8",
  json: "application/json",
  jsonl: "application/jsonl",
  csv: "text/csv; charset=utf-8",
};
const BUNDLE = { mediaTypes: [CONTENT_TYPES.json], schema: bundleSchema };

/** `name` is ours, or is an id that the read refuses unless it is ours. */
async function sendFile(
  call: Parameters<typeof sendRead>[0],
  name: string,
  format: keyof typeof CONTENT_TYPES,
  read: Read<AsyncIterable<string>>,
) {
  await nameLedger(call.core.db);
  const disposition = `attachment; filename="${name}.${format}"`;
  await sendRead(call, read, { "content-type": CONTENT_TYPES[format], "content-disposition": disposition });
}

export const ledgerRoutes = [
  route("GET /v1/ledger/checkpoint", {
    access: "viewer",
    summary: "A signed checkpoint of the ledger as it stands, and the key that verifies it.",
    limited: "by handler",
    handle: ({ core }) => signHead(core.db, core.settings),
  }),
  route("GET /v1/ledger/consistency", {
    access: "viewer",
    summary: "The proof that the ledger at one size grew from the ledger at a smaller one.",
    query: z.object({ from: positionField, to: positionField }),
    limited: "by handler",
    handle: ({ core, query }) => proveGrowth(core.db, query),
  }),
  route("POST /v1/ledger/verification", {
    access: "viewer",
    summary: "Verify the whole store. Each line tells of its progress, and the last has the verdict.",
    sends: { mediaTypes: [CONTENT_TYPES.jsonl], schema: verificationSchema },
    body: verificationRequestSchema,
    // It tells only of positions and hashes, as a checkpoint does.
    limited: "by handler",
    handle: ({ body, ...call }) =>
      sendFile(call, "verification", "jsonl", downloads.of("verification", body.checkpoint)),
  }),
  route("GET /v1/ledger/export", {
    access: "viewer",
    summary: "The ledger, or the entries that match a filter, as JSON Lines or CSV.",
    sends: { mediaTypes: ["application/jsonl", "text/csv"] },
    query: ledgerFilterSchema.extend({ format: z.enum(["jsonl", "csv"]).default("jsonl") }),
    limited: "filtered",
    handle: ({ query: { format, ...filter }, ...call }) =>
      sendFile(call, "ledger", format, downloads.of("ledger", format, filter)),
  }),
  route("GET /v1/ledger/entries/{seq}/evidence", {
    access: "viewer",
    summary: "One entry with its inclusion proof and a signed checkpoint.",
    params: z.object({ seq: positionField }),
    sends: BUNDLE,
    limited: "filtered",
    handle: ({ params: { seq }, ...call }) => sendFile(call, `entry-${seq}`, "json", downloads.of("entry", seq)),
  }),
  route("GET /v1/halts/{id}/evidence", {
    access: "viewer",
    summary: "The entries behind a halt's receipt, with their proofs and a signed checkpoint.",
    sends: BUNDLE,
    limited: "filtered",
    handle: ({ params: { id }, ...call }) => sendFile(call, id, "json", downloads.of("halt", id)),
  }),
  route("GET /v1/drills/{id}/evidence", {
    access: "viewer",
    summary: "The entries behind a drill's report, with their proofs and a signed checkpoint.",
    sends: BUNDLE,
    limited: "filtered",
    handle: ({ params: { id }, ...call }) => sendFile(call, id, "json", downloads.of("drill", id)),
  }),
  route("GET /v1/report", {
    access: "viewer",
    summary: "A period's report for an auditor. It holds no agent's content, and needs a role over the whole fleet.",
    sends: { mediaTypes: ["text/html", CONTENT_TYPES.json], schema: z.union([reportFileSchema, reportSchema]) },
    query: reportQuerySchema,
    limited({ caller }) {
      if (caller.tags) throw beyondReach(caller, "A report accounts for every entry of every team");
    },
    handle: ({ query, ...call }) =>
      sendFile(call, "report", query.format === "html" ? "html" : "json", reports.of("report", query)),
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
    limited: ownErasure,
    async handle({ core, caller, params, body, response }) {
      const erasure = await eraseRun(core, caller.actor, params.name, params.run, body);
      if (!erasure.done) response.statusCode = 202;
      return erasure;
    },
  }),
];
