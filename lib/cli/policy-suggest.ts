// What `checksix policy suggest` does.
import { Document, isSeq, type Node } from "yaml";
import { printable } from "@/lib/base/printable";
import { setupProblem } from "@/lib/base/problem";
import { plural } from "@/lib/base/words";
import { readTranscripts } from "@/lib/formats/transcripts/read-transcripts";
import type { DraftedRule } from "@/lib/offline/drafting/answers";
import type { Conversation } from "@/lib/offline/drafting/conversation";
import { draftRules } from "@/lib/offline/drafting/draft-rules";
import { conversationOf } from "@/lib/offline/drafting/transcripts";
import { effectivePolicy } from "@/lib/rules/policy/effective";
import { formatPolicy } from "@/lib/rules/policy/text";
import { EXIT } from "./exit";

/** They are all held in memory. In characters of JSON. */
const MAX_SIZE = 128 * 1024 * 1024;

const note = (text: string): void => console.error(`checksix: ${printable(text)}`);
const supportOf = ({ calls, runs }: DraftedRule): string =>
  `Kept by ${plural(calls, "call")} in ${plural(runs, "run")}.`;

/** Undefined if anything could not be read, since a rule may be broken in just that part. */
async function readGoodRuns(files: string[]): Promise<Conversation[] | undefined> {
  const conversations = new Map<unknown, Conversation>();
  const failed = new Set<unknown>();
  let [size, isWhole] = [0, true];
  for await (const transcript of readTranscripts(files)) {
    if (transcript.fault !== undefined) {
      note(transcript.fault);
      isWhole = false;
      continue;
    }
    const key = transcript.steps[0]?.conversation ?? Symbol();
    if (transcript.record.success === false) failed.add(key);
    if (failed.has(key)) continue;
    const turn = conversationOf(transcript.steps);
    for (const { texts } of turn.steps) for (const { sent = "" } of Object.values(texts)) size += sent.length;
    if (size > MAX_SIZE)
      throw setupProblem("too_many_runs", `The runs hold over ${MAX_SIZE} characters of calls. Give fewer.`);
    conversations.set(key, { ...turn, steps: (conversations.get(key)?.steps ?? []).concat(turn.steps) });
  }
  if (failed.size > 0) note(`left out ${plural(failed.size, "run")} with "success": false.`);
  return isWhole ? [...conversations].flatMap(([key, each]) => (failed.has(key) ? [] : each)) : undefined;
}

function asYaml(drafts: DraftedRule[], runs: number): string {
  const document = new Document({ rules: drafts.map(({ rule }) => rule) }, { compat: "yaml-1.1" });
  document.commentBefore = ` Drafted from ${plural(runs, "good run")}. Read each rule, and remove its action to enforce it.`;
  const rules = document.get("rules");
  for (const [place, draft] of drafts.entries())
    if (isSeq<Node>(rules))
      Object.assign(rules.items[place] ?? {}, { commentBefore: ` ${supportOf(draft)}`, spaceBefore: place > 0 });
  return document.toString({ lineWidth: 120 });
}

export async function suggest(files: string[], { json }: { json?: boolean }): Promise<void> {
  const conversations = await readGoodRuns(files);
  if (!conversations) {
    note("nothing was drafted, since a rule might be broken in what could not be read.");
    process.exitCode = EXIT.badUse;
    return;
  }
  if (conversations.length === 0) throw setupProblem("no_good_runs", "There is no good run to learn from.");
  const drafts = await draftRules(conversations, effectivePolicy());
  if (drafts.length === 0) note(`no precondition held often enough in ${plural(conversations.length, "run")}.`);
  if (!json) return void process.stdout.write(asYaml(drafts, conversations.length));
  // JSON has no comments, and a policy has no field for support.
  for (const draft of drafts) note(`${draft.rule.name}: ${supportOf(draft)}`);
  process.stdout.write(formatPolicy({ rules: drafts.map(({ rule }) => rule) }, "json"));
}
