import { z } from "zod";
import { positionField } from "@/lib/base/paging";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import { commit, commitmentSchema } from "@/lib/features/peers/commitments";
import { listContests } from "@/lib/features/peers/contest-list";
import { dismissContest, findContest } from "@/lib/features/peers/contests";
import { drawSchema, makeDraw, readDraw } from "@/lib/features/peers/draws";
import { peerActionSchema, reportPeerAction } from "@/lib/features/peers/report-action";
import { reasonSchema, verificationSchema, verifyPeer, withdrawVerification } from "@/lib/features/peers/verify-peer";
import { nameField } from "@/lib/rules/fields";
import { guard, guardInputSchema } from "@/lib/rules/inversion/guard";
import { dbOfCaller, ownPair } from "../limited";
import { route } from "../route";
import studies from "../studies.worker";

const numbered = z.object({ id: positionField });
const pairOf = ({ name, peer }: { name: string; peer: string }) => ({ agent: name, peer });

export const peerRoutes = [
  route("POST /v1/guard", {
    access: "agent or viewer",
    summary: "Run the guard on one observation. Nothing is recorded.",
    body: guardInputSchema,
    limited: "by handler",
    handle: ({ body }) => guard(body.observation, body.policy.maxPeerInfluence).manifest,
  }),
  route("POST /v1/peer-actions", {
    access: "agent",
    summary: "Report what a peer did, and which choice that anticipates.",
    body: peerActionSchema,
    handle: ({ core, caller, body }) => reportPeerAction(core, caller, body),
  }),
  route("POST /v1/draws", {
    access: "agent",
    summary: "Have a choice made at random, within a limit on the utility lost.",
    body: drawSchema,
    handle: ({ core, caller, body }) => makeDraw(core, caller, body),
  }),
  route("GET /v1/runs/{run}/draws/{id}", {
    access: "agent",
    summary: "Read a draw again, with its seed once the act is reported.",
    handle: ({ core, caller, params }) => readDraw(core.db, caller.name, params.run, params.id),
  }),
  route("POST /v1/commitments", {
    access: "agent",
    summary: "Fix a decision before observing.",
    body: commitmentSchema,
    handle: ({ core, caller, body }) => commit(core, caller, body),
  }),
  route("GET /v1/contests", {
    access: "viewer",
    summary: "The evidence for each agent, peer and point, strongest first.",
    query: z.object({ agent: nameField.optional(), peer: nameField.optional() }),
    limited: "filtered",
    handle: async ({ core, query }) => ({ contests: await listContests(core.db, query) }),
  }),
  route("GET /v1/contests/{id}", {
    access: "viewer",
    summary: "One contest, with its prediction surface and a page of its receipts.",
    params: numbered,
    query: z.object({ before: positionField.optional() }),
    limited: "filtered",
    handle: ({ params, query }) => studies.of("contest", params.id, query.before),
  }),
  route("POST /v1/contests/{id}/dismiss", {
    access: "oncall",
    summary: "Dismiss a contest's evidence, which starts it again from nothing.",
    params: numbered,
    body: reasonSchema,
    limited: async (call) => findContest(await dbOfCaller(call), call.params.id),
    handle: ({ core, caller, params, body }) => dismissContest(core, caller.actor, params.id, body.reason),
  }),
  route("GET /v1/agents/{name}/surfaces", {
    access: "viewer",
    summary: "How predictable an agent is at each point, and what gives it away.",
    limited: "filtered",
    async handle({ core, params }) {
      const { name } = agentNamed(await core.writer.view(rosterView), params.name);
      return studies.of("surfaces", name);
    },
  }),
  route("POST /v1/agents/{name}/peers/{peer}/verification", {
    access: "operator",
    summary: "Verify, until an expiry, that a peer does not model the agent or is benign.",
    body: verificationSchema,
    limited: ownPair,
    handle: ({ core, caller, params, body }) => verifyPeer(core, caller.actor, pairOf(params), body),
  }),
  route("POST /v1/agents/{name}/peers/{peer}/verification/withdraw", {
    access: "operator",
    summary: "Withdraw a peer's verification.",
    body: reasonSchema,
    limited: ownPair,
    handle: ({ core, caller, params, body }) => withdrawVerification(core, caller.actor, pairOf(params), body.reason),
  }),
  route("GET /v1/observations/{id}/trace", {
    access: "viewer",
    summary: "The provenance of the observation at a ledger position, and every run and act that it reached.",
    params: numbered,
    limited: "filtered",
    handle: ({ params }) => studies.of("trace", params.id),
  }),
];
