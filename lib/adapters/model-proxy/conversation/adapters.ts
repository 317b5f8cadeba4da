// An adapter's model may go straight to its provider. The adapter then tells of its replies and asks about its history,
// and both meet the memos and the rules that the proxy's own requests do.
import { Gate } from "@/lib/adapters/gate";
import { Memos } from "@/lib/adapters/memos";
import type { Core } from "@/lib/features/core";
import { agentNamed, areOneTeam, rosterView } from "@/lib/features/fleet/agents/roster";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { issueHandoffToken } from "@/lib/features/runs/lineage";
import { findRun } from "@/lib/features/runs/live-runs";
import { historyOf } from "@/lib/features/runs/run-history";
import { stoppageOfRun } from "@/lib/pipeline/run-stoppage";
import type { SentStep } from "@/lib/pipeline/sent-step";
import readHistory from "./adapters-history.worker";
import readReply from "./adapters-reply.worker";
import { Authors } from "./authors";
import { Handoffs } from "./handoffs";

/** Its memo names the conversation in which the agent made a call. It is null once two have made the very same. */
const conversationKey = (agent: string, callDigest: string): string => `${callDigest} ${agent} conversation`;

/** Call it once the reply's step is under way. The memos share its commit. */
export async function rememberReply(core: Core, { name: agent }: AgentCaller, { head, text, reply, bytes }: SentStep) {
  if (!reply) return;
  const { id: step, run } = head;
  const memos = new Memos(core, agent);
  // If the step only repeats the proxy's, then the proxy has remembered the reply.
  memos.follow(run, async (tx) => {
    const live = await findRun(tx, agent, run);
    const recorded = live && (await historyOf(tx, live, [step])).step(step);
    return recorded !== undefined && recorded.standsFor === undefined;
  });
  const input = { keying: memos.keying, reply, content: text.content };
  const { writings, tools } = await core.pool.run(readReply, input, { lane: agent, bytes });
  const [authors, author] = [new Authors(memos, { calls: [], texts: [] }), { agent, run, step, task: { agent, run } }];
  await Promise.all([
    authors.rememberWords(author, writings),
    ...writings.calls.map((call, at) => authors.rememberCall({ ...author, adaptersTool: tools[at] }, call)),
    memos.revise<string | null>(
      writings.calls.flatMap(({ digests }) => digests.map((digest) => conversationKey(agent, digest))),
      async (earlier, tx) => {
        const name = (await findRun(tx, agent, run))?.row.conversation ?? null;
        return earlier === undefined || earlier === name ? name : null;
      },
    ),
  ]);
}

/** That of the agent's latest call that only one has made. Words alone would join two users who greet the agent alike. */
function conversationOf(known: Map<string, unknown>, keys: string[]): string | null | undefined {
  const names = keys.map((key) => known.get(key) as string | null | undefined);
  return names.findLast(Boolean) ?? (names.includes(null) ? null : undefined);
}

/** Closes the permits of the calls whose results have come to this agent, and says whose child its run is. */
export async function findAuthors(core: Core, caller: AgentCaller, run: string, body: Uint8Array) {
  const gate = new Gate(core, caller, { run }, { signal: core.stopping, holdMs: 0 });
  const [{ memos }, lane] = [gate, caller.name];
  const history = await core.pool.run(readHistory, { keying: memos.keying, body }, { lane, bytes: body.length });
  const authors = new Authors(memos, history.traces);
  const handoffs = new Handoffs({ core, caller }, authors, history.parentToken);
  const conversationKeys = history.traces.calls.map(({ digest }) => conversationKey(caller.name, digest));
  const known = await memos.read([...authors.keys, ...conversationKeys]);
  const { giver, handoff: fresh, closes, sources } = await handoffs.read(known, []);
  await Promise.all(
    [...closes].map(([position, handoff]) => {
      const result = history.results[position];
      return result && handoffs.close(gate, handoff, result);
    }),
  );
  const conversation = conversationOf(known, conversationKeys);
  // The proxy tells a halted agent nothing of others either.
  if (await stoppageOfRun(core, caller, run)) return { conversation, isWithheld: true, sources: [] };
  const roster = await core.writer.view(rosterView);
  // Asking leaves no entry, so it must not confirm a guess at what another team has said.
  const isColleague = (peer = "") => areOneTeam(agentNamed(roster, caller.name), agentNamed(roster, peer));
  return {
    conversation,
    giver: giver && {
      position: giver.position,
      seq: giver.step.seq,
      isLasting: fresh === undefined,
      parentToken: await issueHandoffToken(core, giver.step.runId, { agent: caller.name, run }),
    },
    sources: [...sources].flatMap(([position, source]) => (isColleague(source.peer) ? [{ position, source }] : [])),
  };
}
