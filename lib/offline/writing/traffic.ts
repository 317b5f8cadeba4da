// The names in recent calls, from which an editor completes a rule.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Db } from "@/lib/base/db/types";
import { isObject, type Json, type JsonObject, readJsonOr, textOf, writeJson } from "@/lib/base/json";
import { loadRoster } from "@/lib/features/fleet/agents/roster";
import { decodeStep, type StepLeaf } from "@/lib/features/runs/step-entry";
import { fieldsAsSent } from "@/lib/features/runs/step-view";
import { whereKind } from "@/lib/ledger/kinds";
import { expectKind, parseLeaf } from "@/lib/ledger/leaf";
import type { PolicyOwner } from "@/lib/rules/layers/owner";
import { agentsIn } from "@/lib/rules/scope";
import type { QuotedStep, SeenField, Traffic } from "./answers";

const MAX_STEPS_LISTED = 5000;
const MAX_TOOLS = 200;
/** Of each tool: this many calls, and as many results. */
const MAX_SAMPLES = 10;
const MAX_FIELDS = 100;
const MAX_DEPTH = 5;
const MAX_ITEMS = 20;
const MAX_NAME_LENGTH = 60;
const MAX_VALUES = 8;
const MAX_EXCERPT_LENGTH = 240;

/** CEL keeps a few words for itself, so even these need brackets. */
const PLAIN_NAME =
  /^(?!(?:true|false|null|in|as|if|else|for|while|break|continue|const|let|var|void|loop|function|return|import|package|namespace)$)[a-z_]\w*$/i;
const LOOKS_LIKE_ID = /\d{3}/;
const isWordLike = (value: Json | undefined): boolean =>
  typeof value === "boolean" || (typeof value === "string" && /^[\p{L}_ -]{1,30}$/u.test(value));

const within = (path: string, key: string): string =>
  PLAIN_NAME.test(key) ? `${path}${path && "."}${key}` : `${path}[${JSON.stringify(key)}]`;

/** The fields of a tool's arguments, or of its output. It keeps nothing large of what it is shown. */
class Fields {
  samples = 0;
  /** `values` is dropped once a field has shown that it is no choice among a few words. */
  readonly #seen = new Map<string, { isNumber: boolean; values?: Set<string> }>();

  add(sample: Json | undefined): void {
    this.samples += 1;
    this.#visit(sample, "", 0);
  }

  list(): SeenField[] {
    return [...this.#seen].map(([path, { isNumber, values = [] }]) => ({ path, isNumber, values: [...values].sort() }));
  }

  #visit(value: Json | undefined, path: string, depth: number): void {
    if (depth > MAX_DEPTH || value == null) return;
    const keys = isObject(value) ? Object.keys(value).slice(0, MAX_FIELDS) : [];
    const items = keys.length > 0 && keys.every((key) => LOOKS_LIKE_ID.test(key)) ? keys : value;
    if (Array.isArray(items)) for (const item of items.slice(0, MAX_ITEMS)) this.#visit(item, `${path}[]`, depth + 1);
    else if (isObject(value)) {
      for (const key of keys) if (key.length <= MAX_NAME_LENGTH) this.#visit(value[key], within(path, key), depth + 1);
    } else if (this.#seen.has(path) || (path && this.#seen.size < MAX_FIELDS)) {
      const field = this.#seen.get(path) ?? { isNumber: true, values: new Set<string>() };
      field.isNumber &&= typeof value === "number";
      if (!isWordLike(value) || (field.values?.add(writeJson(value)).size ?? 0) > MAX_VALUES) field.values = undefined;
      this.#seen.set(path, field);
    }
  }
}

export function quoteStep({ seq, at, agent, runId, stage, tool }: StepLeaf, { args, content }: JsonObject): QuotedStep {
  const text = textOf(args ?? content);
  const excerpt = text.length > MAX_EXCERPT_LENGTH ? `${text.slice(0, MAX_EXCERPT_LENGTH).toWellFormed()}…` : text;
  // A copy, since a slice keeps all that it was cut from in memory.
  return { seq, at, agent, runId, stage, tool, excerpt: structuredClone(excerpt) };
}

async function latestCallSteps(
  db: Db,
  where: { agent?: string | { in: string[] }; runId?: number; seq?: { lte: number } },
) {
  const rows = await db.entry.findMany({
    where: { ...where, ...whereKind("step"), stage: { in: ["decide", "act"] } },
    select: { leaf: true },
    orderBy: { seq: "desc" },
    take: MAX_STEPS_LISTED,
  });
  return rows.map(({ leaf }) => expectKind(parseLeaf(leaf), "step"));
}

async function stepAt(db: Db, seq: number) {
  const row = await db.entry.findFirst({ where: { seq, ...whereKind("step") }, select: { leaf: true, content: true } });
  const entry = row ? decodeStep(row) : undefined;
  return entry && { leaf: entry.leaf, fields: fieldsAsSent(entry.content) };
}

/** With `seq`, the calls of that step's run come first, however old they are. */
export async function readTraffic(db: Db, { agent, tag }: PolicyOwner, seq?: number): Promise<Traffic> {
  const asked = seq === undefined ? undefined : await stepAt(db, seq);
  const ofRun = asked ? await latestCallSteps(db, { runId: asked.leaf.runId, seq: { lte: asked.leaf.seq } }) : [];
  const tagged = tag ? { in: agentsIn({ kind: "tag", tag }, await loadRoster(db)) } : undefined;

  const byTool = new Map<string, Record<"args" | "output", Fields>>();
  for (const { seq, tool, stage, facts } of [...ofRun, ...(await latestCallSteps(db, { agent: agent || tagged }))]) {
    if (tool === undefined || facts?.ok === false || (!byTool.has(tool) && byTool.size >= MAX_TOOLS)) continue;
    const ofTool = byTool.get(tool) ?? { args: new Fields(), output: new Fields() };
    byTool.set(tool, ofTool);
    if (ofTool[stage === "act" ? "output" : "args"].samples >= MAX_SAMPLES) continue;
    const { args, output } = (await stepAt(db, seq))?.fields ?? {};
    if (stage === "decide" || args !== undefined) ofTool.args.add(args);
    if (stage === "act") ofTool.output.add(typeof output === "string" ? readJsonOr(output, null) : output);
    // Other reads share this thread.
    await nextTurn();
  }
  const tools = [...byTool].map(([tool, { args, output }]) => ({ tool, args: args.list(), output: output.list() }));
  const call = ofRun.find(({ step, stage }) => stage === "decide" && step === asked?.leaf.facts?.decision);
  const shown = call ? await stepAt(db, call.seq) : asked;
  return { tools, step: shown && quoteStep(shown.leaf, shown.fields) };
}
