// The memos that know a conversation by its words go with a lost secret. The ledger has those words too, masked, so a
// conversation from before the loss is found there, and stays under its halts and its budget.
import { MEMO_LIFETIME_MS, Memos } from "@/lib/adapters/memos";
import type { Run } from "@/lib/base/db/types";
import { isObject } from "@/lib/base/json";
import { sizeOf } from "@/lib/base/pool/packed";
import { conflict } from "@/lib/base/problem";
import type { Core, Service } from "@/lib/features/core";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { haltsInForce } from "@/lib/features/kill-switch/kill-switch";
import { decodeStep } from "@/lib/features/runs/step-entry";
import { whereKind } from "@/lib/ledger/kinds";
import { storedAs } from "@/lib/rules/run/stored-step";
import { covers } from "@/lib/rules/scope";
import type { Predecessor } from "./earlier-replies";
import storedDigests, { digestOfWords, type EarlierTurns } from "./relink.worker";

const RUNS_PER_PAGE = 100;

const UNTRACEABLE =
  "The server's secret was lost, and this may continue a conversation whose text was not kept, under a halt or a budget. Start a new conversation, or name its run in x-checksix-run.";

/** The turns with the same words. Of these twins it names the most tightly bound, so that none escapes. */
interface Turns {
  count: number;
  run: string;
  /** Tokens spent, or more than any if it is halted. */
  tightness: number;
}

interface Index {
  /** By then, all of its conversations would have been forgotten anyway. */
  until: number;
  hasUntraceable: boolean;
}

const indexes: Service<Map<string, Promise<Index>>> = { create: () => new Map() };

/** A turn that a halt cut has no reply, or only a part of one. */
const keysOf = (memos: Memos, prompt: string, reply: string): string[] => [
  memos.keyOf("stored turn", prompt, reply),
  memos.keyOf("stored turn", prompt),
];

/** Digests of a run's last message from its user and last words from its model. Undefined if they were not kept. */
async function wordsOf(core: Core, runId: number) {
  const words = { prompt: "", reply: digestOfWords("") };
  const where = { runId, stage: { in: ["observe", "orient", "respond"] }, ...whereKind("step") };
  for (const { seq } of await core.db.entry.findMany({ where, select: { seq: true }, orderBy: { seq: "asc" } })) {
    const { leaf, content } = decodeStep(await core.db.entry.findUniqueOrThrow({ where: { seq } }));
    if (!content || storedAs(content.step) === "none") return undefined;
    const { content: text, source, usage } = content.step;
    if (typeof text !== "string") continue;
    if (isObject(source) && source.channel === "user") words.prompt = digestOfWords(text);
    else if (leaf.stage !== "observe" && usage) words.reply = digestOfWords(text);
  }
  return words;
}

const haltsOfRuns = async (core: Core) => (await haltsInForce(core)).all.filter(({ scope }) => scope.kind === "run");

/** False if the run cannot be known by its words. */
async function indexRun(core: Core, memos: Memos, run: Run): Promise<boolean> {
  const words = await wordsOf(core, run.id);
  if (!words) return memos.write([[memos.keyOf("untraceable", run.name), true]]).then(() => false);
  const isHalted = (await haltsOfRuns(core)).some((halt) => covers(halt, [run]));
  const account = (await core.db.conversation.findUnique({ where: { id: run.conversationId ?? 0 } })) ?? run;
  const own = { run: run.name, tightness: isHalted ? Number.MAX_SAFE_INTEGER : account.spentTokens };
  await memos.revise<Turns>(keysOf(memos, words.prompt, words.reply), (twins) => ({
    ...(twins && twins.tightness > own.tightness ? twins : own),
    count: (twins?.count ?? 0) + 1,
  }));
  return true;
}

async function buildIndex(core: Core, memos: Memos, agent: string): Promise<Index> {
  const built = await memos.get<Index>(memos.keyOf("stored turns"));
  if (built) return built;
  const index = { until: 0, hasUntraceable: false };
  const turns = { agent, name: { startsWith: "turn_" }, lastAt: { gt: core.now() - MEMO_LIFETIME_MS } };
  for (let after: number | undefined = 0; after !== undefined; ) {
    const where = { ...turns, id: { gt: after } };
    const page: Run[] = await core.db.run.findMany({ where, orderBy: { id: "asc" }, take: RUNS_PER_PAGE });
    const runs = page.filter(({ id }) => !core.knowsDigestAt(id));
    const traced = await Promise.all(runs.map((run) => indexRun(core, memos, run)));
    index.hasUntraceable ||= traced.includes(false);
    index.until = Math.max(index.until, ...runs.map(({ lastAt }) => lastAt + MEMO_LIFETIME_MS));
    after = runs.at(-1)?.id;
  }
  await memos.write([[memos.keyOf("stored turns"), index]]);
  return index;
}

/** It is built when the agent first needs it. */
function indexOf(core: Core, memos: Memos, agent: string): Promise<Index> {
  const known = core.service(indexes);
  const index = known.get(agent) ?? buildIndex(core, memos, agent);
  known.set(agent, index);
  index.catch(() => known.delete(agent));
  return index;
}

async function isUntraceableHalted(core: Core, memos: Memos, agent: string): Promise<boolean> {
  const halted = (await haltsOfRuns(core)).flatMap(({ scope }) =>
    scope.kind === "run" && scope.agent === agent ? [memos.keyOf("untraceable", scope.run)] : [],
  );
  return (await memos.read(halted)).size > 0;
}

/** For a request that no memo knows: the turn from before the secret was lost that it continues, if there is one. */
export async function relink(
  { core, caller }: { core: Core; caller: AgentCaller },
  earlier: EarlierTurns | undefined,
): Promise<Predecessor | undefined> {
  const turns = earlier?.turns ?? [];
  if (turns.length === 0) return undefined;
  const [agent, memos] = [caller.name, new Memos(core, caller.name)];
  const { until, hasUntraceable } = await indexOf(core, memos, agent);
  if (core.now() > until) return undefined;

  const { patterns, budget } = agentNamed(await core.writer.view(rosterView), agent).policy;
  const texts = turns.flatMap(({ prompt, reply }) => [prompt, reply]);
  const digests = await core.pool.run(storedDigests, { texts, patterns }, { lane: agent, bytes: sizeOf(texts) });
  const leads = turns.flatMap(({ unfinished }, turn) =>
    (digests[2 * turn] ?? [])
      .flatMap((prompt, form) => keysOf(memos, prompt, digests[2 * turn + 1]?.[form] ?? ""))
      .map((key) => ({ key, unfinished })),
  );
  const known = await memos.read<Turns>(leads.map(({ key }) => key));
  const found = leads.flatMap(({ key, unfinished }) => {
    const twins = known.get(key);
    return twins ? [{ ...twins, unfinished }] : [];
  });
  const [rarest] = found.toSorted((one, other) => one.count - other.count);
  if (rarest) return { run: rarest.run, tokens: 0, unfinished: rarest.unfinished };

  const mayEscape = hasUntraceable && earlier?.holdsReply;
  if (mayEscape && (budget || (await isUntraceableHalted(core, memos, agent))))
    throw conflict("conversation_untraceable", UNTRACEABLE);
  return undefined;
}
