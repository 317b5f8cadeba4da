import { recordTrials, trialResultsSchema } from "@/lib/features/invariants/record-trials";
import { readScoreboard, scoreboardParamsSchema } from "@/lib/features/invariants/scoreboard";
import { ownAgent } from "../limited";
import { route } from "../route";

export const invariantRoutes = [
  route("GET /v1/invariants", {
    access: "viewer",
    summary: "The scoreboard: how each agent stands on each invariant.",
    query: scoreboardParamsSchema,
    limited: "filtered",
    handle: ({ core, query }) => readScoreboard(core.db, query, core.now()),
  }),
  route("POST /v1/agents/{name}/invariant-probes", {
    access: "operator",
    summary: "Record what `checksix probe` found, for the scoreboard.",
    body: trialResultsSchema,
    limited: ownAgent,
    handle: ({ core, caller, params, body }) => recordTrials(core, caller.actor, params.name, body),
  }),
];
