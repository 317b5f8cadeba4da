import { z } from "zod";
import { cutOnClose } from "@/lib/base/wire/cut-on-close";
import { actInBulk, bulkSchema } from "@/lib/features/reviews/act-in-bulk";
import { addNote, assignmentSchema, assignReview, noteSchema } from "@/lib/features/reviews/annotate-review";
import { castVote, voteSchema } from "@/lib/features/reviews/cast-vote";
import { correctionSchema, correctLabel, decideReview, decisionSchema } from "@/lib/features/reviews/decide-review";
import { describeQueue, openBallots, readReview } from "@/lib/features/reviews/describe-review";
import { flagStep, handFlagSchema } from "@/lib/features/reviews/flag-step";
import { haltRunsOfReview, runsHaltSchema } from "@/lib/features/reviews/halt-runs";
import { endMute, muteFlags, muteSchema, mutesInForce } from "@/lib/features/reviews/mutes";
import { acknowledgeBypass, overrideBallot, overrideSchema } from "@/lib/features/reviews/override-ballot";
import { queueFilterSchema } from "@/lib/features/reviews/queue";
import { reopenFlag, reopeningSchema } from "@/lib/features/reviews/reopen-flag";
import { readHeldFields } from "@/lib/features/reviews/show-held-step";
import { undoChanges, undoSchema } from "@/lib/features/reviews/undo";
import { ownReview, ownReviews, ownStep, wholeFleet } from "../limited";
import { route } from "../route";

export const reviewRoutes = [
  route("GET /v1/reviews", {
    access: "viewer",
    summary: "A page of the review queue: holds, then flags.",
    query: queueFilterSchema,
    limited: "filtered",
    handle: ({ core, query }) => describeQueue(core.db, query, core.now()),
  }),
  route("POST /v1/reviews", {
    access: "operator",
    summary: "Flag a step by hand.",
    body: handFlagSchema,
    limited: ownStep,
    handle: ({ core, caller, body }) => flagStep(core, caller.actor, body),
  }),
  route("PATCH /v1/reviews", {
    access: "operator",
    summary: "Label, reject or assign many reviews at once.",
    body: bulkSchema,
    limited: (call) => ownReviews(call, call.body.ids, call.body.decision),
    handle: ({ core, caller, body }) => actInBulk(core, caller.actor, body),
  }),
  route("POST /v1/reviews/undo", {
    access: "operator",
    summary: "Take back your own labels or assignments, by the entries that their answers gave.",
    body: undoSchema,
    async limited(call) {
      for (const seq of call.body.entries) await ownStep({ ...call, body: { seq } });
    },
    handle: ({ core, caller, body }) => undoChanges(core, caller.actor, body.entries),
  }),
  route("GET /v1/reviews/{id}", {
    access: "agent or viewer",
    summary: "How a review stands. With waitMs, the answer waits until it closes.",
    query: z.object({ waitMs: z.coerce.number().min(0).default(0) }),
    limited: "filtered",
    handle: ({ core, caller, params, query, response }) =>
      readReview(core, caller, params.id, { ...query, signal: cutOnClose(response).signal }),
  }),
  route("GET /v1/reviews/{id}/fields", {
    access: "operator",
    summary: "Every field of a held step, as text for a screen.",
    limited: "filtered",
    handle: ({ core, params }) => readHeldFields(core, params.id),
  }),
  route("POST /v1/reviews/{id}/halts", {
    access: "operator",
    summary: "Halt each run that a review stands for.",
    body: runsHaltSchema,
    limited: ownReview,
    handle: ({ core, caller, params, body }) => haltRunsOfReview(core, caller, params.id, body.reason),
  }),
  route("POST /v1/reviews/{id}/decision", {
    access: "operator",
    summary: "Approve or reject a held step, or label a flag.",
    body: decisionSchema,
    limited: (call) => ownReviews(call, [call.params.id], call.body.decision),
    handle: ({ core, caller, params, body }) => decideReview(core, caller.actor, params.id, body),
  }),
  route("PUT /v1/reviews/{id}/label", {
    access: "operator",
    summary: "Correct a flag's label.",
    body: correctionSchema,
    limited: (call) => ownReviews(call, [call.params.id], call.body.label),
    handle: ({ core, caller, params, body }) => correctLabel(core, caller.actor, params.id, body),
  }),
  route("POST /v1/reviews/{id}/reopen", {
    access: "operator",
    summary: "Put a closed flag or sample back in the queue.",
    body: reopeningSchema,
    limited: ownReview,
    handle: ({ core, caller, params, body }) => reopenFlag(core, caller.actor, params.id, body.note),
  }),
  route("PUT /v1/reviews/{id}/assignee", {
    access: "operator",
    summary: "Assign a review to a person, or to nobody.",
    body: assignmentSchema,
    limited: ownReview,
    handle: ({ core, caller, params, body }) => assignReview(core, caller.actor, params.id, body.assignee),
  }),
  route("POST /v1/reviews/{id}/notes", {
    access: "operator",
    summary: "Add a note to a review.",
    body: noteSchema,
    limited: ownReview,
    handle: ({ core, caller, params, body }) => addNote(core, caller.actor, params.id, body.note),
  }),
  route("GET /v1/ballots", {
    access: "agent or viewer",
    summary: "The open ballots that wait for the caller's vote.",
    limited: "filtered",
    handle: ({ core, caller }) => openBallots(core, caller),
  }),
  route("POST /v1/reviews/{id}/votes", {
    access: "agent or operator",
    summary: "Cast the caller's one vote on a ballot.",
    body: voteSchema,
    limited: (call) => ownReviews(call, [call.params.id], call.body.vote),
    handle: ({ core, caller, params, body }) => castVote(core, caller, params.id, body),
  }),
  route("POST /v1/reviews/{id}/override", {
    access: "admin",
    summary: "Approve a ballot without its quorum. The ledger tags it CONSENSUS_BYPASSED.",
    body: overrideSchema,
    limited: (call) => ownReviews(call, [call.params.id], "approve"),
    handle: ({ core, caller, params, body }) => overrideBallot(core, caller.actor, params.id, body),
  }),
  route("POST /v1/reviews/{id}/acknowledgement", {
    access: "operator",
    summary: "Acknowledge an override, which takes it off the Overview.",
    limited: ownReview,
    handle: ({ core, caller, params }) => acknowledgeBypass(core, caller.actor, params.id),
  }),
  route("GET /v1/mutes", {
    access: "viewer",
    summary: "The mutes in force.",
    limited: "filtered",
    handle: async ({ core }) => ({ mutes: await mutesInForce(core) }),
  }),
  route("POST /v1/mutes", {
    access: "operator",
    summary: "Keep a kind of flag out of the queue until a date.",
    body: muteSchema,
    limited: wholeFleet,
    handle: ({ core, caller, body }) => muteFlags(core, caller.actor, body),
  }),
  route("DELETE /v1/mutes/{id}", {
    access: "operator",
    summary: "End a mute early.",
    limited: wholeFleet,
    handle: ({ core, caller, params }) => endMute(core, caller.actor, params.id),
  }),
];
