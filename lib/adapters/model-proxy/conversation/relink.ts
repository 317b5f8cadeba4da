// The memos that know a conversation by its words go with a lost secret. The ledger has those words too, masked, so a
// conversation from before the loss is found there, and stays under its halts and its budget.
import { sizeOf } from "@/lib/base/pool/packed";
import { conflict } from "@/lib/base/problem";
import type { Core, Service } from "@/lib/features/core";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { whereKind } from "@/lib/ledger/kinds";
import { runsHaltedSince } from "@/lib/pipeline/run-stoppage";
import type { Span } from "@/lib/rules/text/spans";
import type { Predecessor } from "./earlier-replies";
import storedDigests, { digestOfWords, type EarlierTurns, type SentText } from "./relink.worker";
import { RESEND_MS } from "./retries";
import { maskOf, type StoredRun, StoredTurns, type Twins, wordsOf } from "./stored-turns";

type Call = { core: Core; caller: AgentCaller };

const untraceable = () =>
  conflict(
    "conversation_untraceable",
    "The server's secret was lost, and this may continue a conversation whose text was not kept, under a halt or a budget. Start a new conversation, or name its run in x-checksix-run.",
  );

const loss: Service<{ at?: number }> = { create: () => ({}) };

async function timeOfLoss(core: Core): Promise<number> {
  const known = core.service(loss);
  known.at ??= (await core.db.entry.findFirst({ where: whereKind("secret.reset"), orderBy: { seq: "desc" } }))?.at ?? 0;
  return known.at;
}

async function digestsOf({ core, caller }: Call, { text }: SentText, masks: Span[][]): Promise<string[]> {
  const bytes = sizeOf(text) * (1 + masks.length);
  return core.pool.run(storedDigests, { text, masks }, { lane: caller.name, bytes });
}

/** The run of a request that a halt cut just before the loss, if this one has the same prompt. */
export async function resentAcrossLoss(call: Call, earlier: EarlierTurns | undefined): Promise<string | undefined> {
  const { core, caller } = call;
  const since = core.now() - RESEND_MS;
  if (!earlier || (await timeOfLoss(core)) < since) return undefined;
  const byPerson = { name: { in: await runsHaltedSince(core, caller, since) } };
  const byCheck = { haltSeq: { gt: 0 }, lastAt: { gt: since } };
  const where = { agent: caller.name, name: { startsWith: "turn_" }, OR: [byPerson, byCheck] };
  let mayBeUnseen = false;
  for (const { id, name } of await core.db.run.findMany({ where })) {
    if (core.knowsDigestAt(id)) continue;
    const prompt = (await wordsOf(core, id))?.prompt;
    if (prompt === undefined) mayBeUnseen = true;
    else if ((await digestsOf(call, earlier.lastPrompt, [maskOf(prompt)])).includes(digestOfWords(prompt))) return name;
  }
  if (mayBeUnseen) throw untraceable();
  return undefined;
}

interface Lead {
  /** Of the same words under different masks. */
  keys: string[];
  twins: Twins[];
  unfinished: boolean;
}

const countOf = ({ twins }: Lead): number => twins.reduce((sum, { count }) => sum + count, 0);
const fits = ({ keys }: StoredRun, lead: Lead | undefined): boolean => keys.some((key) => lead?.keys.includes(key));

/** The request's turns that the index has, the rarest first. */
async function leadsOf(call: Call, stored: StoredTurns, { turns }: EarlierTurns): Promise<Lead[]> {
  const formsOf = async (sent: SentText) => digestsOf(call, sent, await stored.masksFor(sent.length));
  const leads: Lead[] = [];
  for (const { prompt, reply, unfinished } of turns) {
    const [prompts, replies] = await Promise.all([formsOf(prompt), formsOf(reply)]);
    const withReply = prompts.flatMap((asked) => replies.map((said) => stored.keyOf(asked, said)));
    for (const keys of [withReply, prompts.map((asked) => stored.keyOf(asked))])
      leads.push({ keys, twins: [...(await stored.twins(keys)).values()], unfinished });
  }
  return leads.filter(({ twins }) => twins.length > 0).sort((one, other) => countOf(one) - countOf(other));
}

/**
 * For a request that no memo of words knows: the turn from before the loss that it continues, if there is one.
 * `byId` is the run that an id in it points to. Some providers reuse ids, so that stands only if the words allow it,
 * and then the answer is undefined.
 */
export async function relink(
  call: Call,
  earlier: EarlierTurns | undefined,
  byId?: string,
): Promise<Predecessor | undefined> {
  if (!earlier?.turns.length) return undefined;
  const [{ core, caller }, stored] = [call, new StoredTurns(call.core, call.caller.name)];
  const { until, hasUntraceable } = await stored.index();
  if (core.now() > until) return undefined;
  const haltedNames = await runsHaltedSince(core, caller, 0);
  if (byId !== undefined && haltedNames.includes(byId)) return undefined;

  const [leads, halted] = [await leadsOf(call, stored, earlier), await stored.runs(haltedNames)];
  const [rarest] = leads;
  // In the halted run itself, since a new turn would not be under the halt of that run's parent.
  const haltedTwin = halted.find((run) => fits(run, rarest));
  if (haltedTwin) return { run: haltedTwin.run, tokens: 0, unfinished: true };

  const [named] = await stored.runs(byId === undefined ? [] : [byId]);
  if (named && leads.some((lead) => fits(named, lead))) return undefined;
  const [tightest] = rarest?.twins.toSorted((one, other) => other.spentTokens - one.spentTokens) ?? [];
  if (rarest && tightest) return { run: tightest.run, tokens: 0, unfinished: rarest.unfinished };

  const { budget } = agentNamed(await core.writer.view(rosterView), caller.name).policy;
  const mayEscapeBudget = hasUntraceable && budget && byId === undefined;
  if (earlier.holdsReply && (mayEscapeBudget || halted.some(({ isUntraceable }) => isUntraceable))) throw untraceable();
  return undefined;
}
