// Guards for the `limited` of a route that changes something. What a person cannot see is a 404, as if it did not exist.
// What they see but share with others, such as a halt of the fleet, is a 403.
import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { notFound } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import { rosterView } from "@/lib/features/fleet/agents/roster";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { beyondReach, requireAgent, requireContent, requireFleet } from "@/lib/features/fleet/people/guards";
import { reachesAgent, reachesSeenScope } from "@/lib/features/fleet/people/reach";
import { coreSeenBy } from "@/lib/features/fleet/teams/seen-by";
import { drillById } from "@/lib/features/kill-switch/drills/drill";
import { scheduleById } from "@/lib/features/kill-switch/drills/schedule";
import { extentOf } from "@/lib/features/kill-switch/halts/scope";
import { requireOwnScope } from "@/lib/features/kill-switch/own-scope";
import { runsCovered } from "@/lib/features/records/erasure/erase-run";
import { reviewNamed } from "@/lib/features/reviews/review";
import { ANOTHER_TEAM, type Scope } from "@/lib/rules/scope";

type Call<Params = unknown> = { core: Core; caller: PersonCaller; params: Params };
type CallWithId = Call<{ id: string }>;

export const dbOfCaller = async ({ core, caller }: Call): Promise<Db> => (await coreSeenBy(core, caller)).db;

export const wholeFleet = ({ caller }: Call): void => requireFleet(caller);

export async function ownAgent({ core, caller, params }: Call<{ name: string }>): Promise<void> {
  requireAgent(caller, await core.writer.view(rosterView), params.name);
}

/** A peer whose name is hidden from a team is not theirs to vouch for. */
export async function ownPair(call: Call<{ name: string; peer: string }>): Promise<void> {
  await ownAgent(call);
  if (call.params.peer === ANOTHER_TEAM) throw beyondReach(call.caller, "This peer is another team's agent");
}

export const ownScope = ({ core, caller }: Omit<Call, "params">, scope: Scope) => requireOwnScope(core, caller, scope);

const shared = (caller: PersonCaller, what: string) => beyondReach(caller, `This ${what} also concerns other teams`);

async function requireAllAgents({ core, caller }: Call, what: string, names: string[]): Promise<void> {
  const roster = await core.writer.view(rosterView);
  if (!names.every((name) => reachesAgent(caller, roster.get(name) ?? { tags: [] }))) throw shared(caller, what);
}

/** A team cannot let itself out of a wider halt, or of one that the fleet's people made, even one agent at a time. */
export async function ownHalt(call: CallWithId & { body: { agent?: string } }): Promise<void> {
  const { core, caller, params, body } = call;
  const seen = await (await dbOfCaller(call)).halt.findUnique({ where: params });
  if (!seen) throw notFound("halt", params.id);
  if (!reachesSeenScope(caller, extentOf(seen).scope)) throw shared(caller, "halt");
  if (caller.tags && !seen.teamMayRelease)
    throw beyondReach(caller, "A role over the whole fleet made this halt, so its release needs one too");
  if (body.agent !== undefined) return ownAgent({ core, caller, params: { name: body.agent } });
  // An agent stays under the halt of a tag after it has moved to another team.
  const { taggedAgents, releasedAgents } = extentOf(await core.db.halt.findUniqueOrThrow({ where: params }));
  const held = taggedAgents.filter((name) => !releasedAgents.includes(name));
  await requireAllAgents(call, "halt", held);
}

export async function ownDrill(call: CallWithId): Promise<void> {
  const { scope } = await drillById(await dbOfCaller(call), call.params.id);
  if (!reachesSeenScope(call.caller, scope)) throw shared(call.caller, "drill");
}

export async function ownSchedule(call: CallWithId): Promise<void> {
  const { plan } = await scheduleById(await dbOfCaller(call), call.params.id);
  if (!reachesSeenScope(call.caller, plan.scope)) throw shared(call.caller, "schedule");
}

export async function ownAlert(call: CallWithId): Promise<void> {
  const { core, caller, params } = call;
  if (!(await (await dbOfCaller(call)).alert.findUnique({ where: params }))) throw notFound("alert", params.id);
  const { agents } = await core.db.alert.findUniqueOrThrow({ where: params });
  return agents === null ? requireFleet(caller) : requireAllAgents(call, "alert", fromStored(agents));
}

/** Without content, a person can refuse or confirm, but never pass what they cannot read. */
export async function ownReviews(call: Call, ids: string[], verdict?: string): Promise<void> {
  const db = await dbOfCaller(call);
  for (const id of ids) await reviewNamed(db, id);
  if (verdict === "approve" || verdict === "false_alarm") requireContent(call.caller);
}

export const ownReview = (call: CallWithId): Promise<void> => ownReviews(call, [call.params.id]);

export async function ownStep(call: Call & { body: { seq: number } }): Promise<void> {
  const { seq } = call.body;
  if ((await (await dbOfCaller(call)).entry.count({ where: { seq } })) === 0) throw notFound("step", String(seq));
}

export const ownCredential = (kind: "key" | "token") => async (call: CallWithId) => {
  const { core, caller, params } = call;
  const isTheirs = await core.db.credential.findFirst({
    where: { ...params, owner: caller.name, role: { not: null } },
  });
  if (!isTheirs && !(await (await dbOfCaller(call)).credential.findUnique({ where: params })))
    throw notFound(kind, params.id);
};

/** An erasure takes a run's children too. */
export async function ownErasure(call: Call<{ name: string; run: string }> & { body: { conversation: boolean } }) {
  const { core, params, body } = call;
  await ownAgent(call);
  const runs = await runsCovered(core.db, { agent: params.name, name: params.run, conversation: body.conversation });
  const agents = runs.map(({ agent }) => agent);
  await requireAllAgents(call, "erasure", agents);
}
