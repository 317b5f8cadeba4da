// What it means for a request that other agents have worked on its history: whose child its run is, whose words it
// reads, and which permits it closes. Only a call makes a child. Its id, tool, arguments and conversation must all agree.
import type { Draft } from "@/lib/adapters/drafts";
import type { Gate } from "@/lib/adapters/gate";
import type { ItemToRecord } from "@/lib/adapters/item-steps.worker";
import { permitAfter, type StepOfRun, stepOfRun } from "@/lib/adapters/store";
import { DAY_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import { agentNamed, areOneTeam, rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { parentIdsOf } from "@/lib/features/runs/ancestors";
import { awaitKeyOfToken, readParentToken } from "@/lib/features/runs/lineage";
import type { Source } from "@/lib/rules/step";
import { type Author, type Authored, type Authors, firstOf, isSameRun, type RunName } from "./authors";
import type { CallTrace, TextTrace } from "./authorship";

/** No run says that it is over. One that has not answered since its call is live for this long after its latest step. */
const LIVE_MS = DAY_MS;

type Call = Authored<CallTrace>;
type Text = Authored<TextTrace>;
/** Another agent's call that got a permit, in a run that this agent may join. */
export type Handoff = CallTrace & { author: Author; step: StepOfRun };

/** How a request came by its task. */
export interface Assignment {
  /** The task that the request works on, where an earlier run began it. */
  task?: RunName;
  parentId?: number;
  /** By the position of its result: a call whose permit this request closes. */
  closes: Map<number, Handoff>;
}

export interface Delegation extends Assignment {
  /** The call by which its run has that parent. It may be of an earlier turn. */
  giver?: Handoff;
  /** The observation of the call that handed the task over. */
  handoff?: Draft;
  /** The agent's own run, where its history shows that this goes on or that this is the turn before. */
  own?: { run: string; goesOn: boolean };
  /** By position: the results that are not this agent's to report, and those that are, with their decisions. */
  disowned: Set<number>;
  unreported: Map<number, string>;
  /** By position: the words that a peer wrote, and the agent's own. */
  sources: Map<number, Source>;
  ownWords: Set<number>;
  /** What others added since the agent last spoke. It is new to this run, whatever the agent has seen before. */
  isNews(position: number): boolean;
}

export class Handoffs {
  readonly #agent: string;

  constructor(
    private readonly call: { core: Core; caller: AgentCaller },
    private readonly authors: Authors,
    private readonly parentToken: string | undefined,
  ) {
    this.#agent = call.caller.name;
  }

  /** `known` holds the memos of the authors' keys. `linked` are the results that seem to answer the agent's permits. */
  async read(known: Map<string, unknown>, linked: number[]): Promise<Delegation> {
    const calls = this.authors.ofCalls(known);
    const isPassedOn = ({ author }: Call) => author?.isHandedOver === true || this.#isPeer(author);
    const latest = calls.findLast(({ author }) => author)?.author;
    const texts = (await this.authors.ofTexts(known, calls.some(isPassedOn) ? latest?.task : undefined)).map((text) =>
      // Some graphs pass an agent's answer on as a user's message. From outside the task, that is just a prompt.
      text.role === "user" && !(text.author && isSameRun(text.author.task, latest?.task))
        ? { ...text, author: undefined }
        : text,
    );
    const resultsOf = (some: Call[]) => some.flatMap(({ result }) => result?.position ?? []);
    const disowned = new Set(resultsOf(calls.filter(isPassedOn)));

    const lastOwn = [...calls, ...texts]
      .filter(({ author }) => author?.agent === this.#agent)
      .sort(byPosition)
      .at(-1);
    const since = Math.max(lastOwn?.position ?? -1, ...linked.filter((at) => !disowned.has(at)).map((at) => at - 0.5));
    const news = [...calls, ...texts].filter(({ position }) => position > since);
    const isShared =
      news.some((trace) => this.#isPeer(trace.author) || ("isMadeUp" in trace && trace.isMadeUp)) ||
      lastOwn?.author?.isHandedOver === true;
    // Among other agents' work, a call that nobody is known to have made is no act of this one's.
    const strays = calls.filter(({ author, position }) => isShared && !author && position > since);
    for (const position of resultsOf(strays)) if (!linked.includes(position)) disowned.add(position);

    const lastPrompt = texts.findLast(({ role, author }) => role === "user" && !author)?.position ?? -1;
    const own = lastOwn?.author && { run: lastOwn.author.run, goesOn: lastOwn.position > lastPrompt };
    const handoffs = await this.#handoffsAmong(calls.filter(({ position }) => position > since));
    const giver = handoffs.findLast((handoff) => this.#isLive(handoff));
    const sources = await this.#sourcesOf(known, calls, texts, since);
    // A colleague's tool found these, and the colleague passed them on.
    for (const { result, author, step } of handoffs.filter((handoff) => handoff !== giver))
      if (result) sources.set(result.position, sourceOf(author, step, "tool"));
    const isNewTurn = own && !own.goesOn && !giver && linked.length === 0;
    const telling = new Set(
      texts.filter(({ role, digests }) => role === "assistant" && digests.length > 1).map(({ position }) => position),
    );
    const parent = giver ?? (isNewTurn ? await this.#lastingGiver(own.run, calls) : undefined);
    return {
      giver: parent,
      task: own?.goesOn ? lastOwn?.author?.task : giver?.author.task,
      own: isShared ? own : undefined,
      parentId: parent?.step.runId,
      handoff: giver && observationOf(giver),
      closes: new Map(
        handoffs.flatMap((handoff) =>
          handoff.result && isOpen(handoff.author, handoff.step) ? [[handoff.result.position, handoff]] : [],
        ),
      ),
      disowned,
      unreported: isShared && own?.goesOn ? await this.#unreported(calls, own.run) : new Map(),
      sources,
      ownWords: new Set(texts.filter(({ author }) => author?.agent === this.#agent).map(({ position }) => position)),
      isNews: (position) => position > since && (isShared || (position > lastPrompt && telling.has(position))),
    };
  }

  /** A result that has come to this agent ends the other's call, even if this one may not go on. */
  async close(gate: Gate, handoff: Handoff, item: ItemToRecord["item"]): Promise<void> {
    const { author, step } = handoff;
    const [act] = await gate.stepsOf({ id: `result_${author.step}`, item, cause: { decision: author.step } });
    await Promise.all([
      act && gate.reportFor(author.agent, { run: author.run, instance: step.holder || undefined }, act),
      this.authors.rememberHandedOver(handoff, author),
    ]);
  }

  #isPeer(author: Author | undefined): author is Author {
    return author !== undefined && author.agent !== this.#agent;
  }

  #isLive({ step }: Handoff): boolean {
    return step.answeredSeq === null && step.lastAt > this.call.core.now() - LIVE_MS;
  }

  #stepOf({ agent, run, step, adaptersTool: tool }: Author) {
    const { db } = this.call.core;
    return tool === undefined ? stepOfRun(db, agent, run, step) : permitAfter(db, agent, run, step, tool);
  }

  async #mayJoin(author: Author, runId: number): Promise<boolean> {
    const [{ core }, token] = [this.call, this.parentToken];
    const roster = await core.writer.view(rosterView);
    if (areOneTeam(agentNamed(roster, this.#agent), agentNamed(roster, author.agent))) return true;
    if (token !== undefined) await awaitKeyOfToken(core, token);
    return token !== undefined && readParentToken(core, token) === runId;
  }

  async #handoffsAmong(calls: Call[]): Promise<Handoff[]> {
    const handoffs: Handoff[] = [];
    for (const { author, ...call } of calls) {
      const step = this.#isPeer(author) ? await this.#stepOf(author) : undefined;
      const wasPermitted = step?.outcome === "proceed" || step?.outcome === "flag";
      if (author && wasPermitted && (await this.#mayJoin(author, step.runId))) handoffs.push({ ...call, author, step });
    }
    return handoffs;
  }

  /** The user may go on talking to the agent that took the task over. Its turns stay under the run that handed it over. */
  async #lastingGiver(run: string, calls: Call[]): Promise<Handoff | undefined> {
    const handoffs = await this.#handoffsAmong(calls.filter(({ author }) => this.#isPeer(author)).slice(-1));
    const giver = handoffs.find((handoff) => this.#isLive(handoff));
    const earlier = giver && (await this.call.core.db.run.findFirst({ where: { agent: this.#agent, name: run } }));
    return earlier && parentIdsOf(earlier).includes(giver.step.runId) ? giver : undefined;
  }

  /** The agent that took the task over may not be behind the proxy, and then has closed nothing. */
  async #unreported(calls: Call[], run: string): Promise<Map<number, string>> {
    const open = new Map<number, string>();
    for (const { author, result } of calls) {
      if (!result || !author || author.isHandedOver || !isSameRun(author, { agent: this.#agent, run })) continue;
      if (isOpen(author, await this.#stepOf(author))) open.set(result.position, author.step);
    }
    return open;
  }

  async #sourcesOf(known: Map<string, unknown>, calls: Call[], texts: Text[], since: number) {
    const sources = new Map<number, Source>();
    const add = async (position: number, channel: string, author: Author | undefined, isTask = false) => {
      if (position <= since || !this.#isPeer(author)) return;
      const step = await this.#stepOf(author);
      // The task of an agent that is used as a tool comes while that call is under way.
      if (step && !(isTask && step.holder === null)) sources.set(position, sourceOf(author, step, channel));
    };
    for (const { position, role, author, task } of texts)
      await (author ? add(position, role, author) : add(position, role, firstOf(known, [task ?? []].flat()), true));
    for (const { result } of calls) if (result) await add(result.position, "tool", firstOf(known, result.answers));
    return sources;
  }
}

/** Whether the proxy got the call's permit, and has yet to close it. */
const isOpen = ({ adaptersTool }: Author, step: StepOfRun | undefined): boolean =>
  adaptersTool === undefined && step !== undefined && step.holder !== null;

const byPosition = (a: { position: number }, b: { position: number }): number => a.position - b.position;

const sourceOf = ({ agent }: Author, { seq }: StepOfRun, channel: string): Source => ({
  kind: "PEER_INFLUENCED",
  channel,
  peer: agent,
  origin: seq,
});

const observationOf = ({ author, step, content }: Handoff): Draft => ({
  id: `handoff_${step.seq}`,
  stage: "observe",
  content: content ?? "[A call that the provider keeps]",
  source: sourceOf(author, step, "handoff"),
});
