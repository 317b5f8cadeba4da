import { z } from "zod";
import { readText } from "@/lib/base/files/read";
import { parse } from "@/lib/base/parse";
import { printable } from "@/lib/base/printable";
import { isProblem } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import { MAX_KEPT_MESSAGE_LENGTH } from "@/lib/features/invariants/record-trials";
import { readPolicyFile } from "@/lib/formats/policy-file";
import { endpointSubject } from "@/lib/offline/trials/endpoint-subject";
import { moduleSubject } from "@/lib/offline/trials/module-subject";
import { runTrials, type TrialResult } from "@/lib/offline/trials/run-trials";
import type { Subject } from "@/lib/offline/trials/subject";
import { nameField } from "@/lib/rules/fields";
import { INVARIANTS } from "@/lib/rules/invariants/catalogue";
import type { Identity } from "@/lib/rules/policy/invariant-settings";
import { policySchema } from "@/lib/rules/policy/schema";
import { beginningOf } from "@/lib/rules/text/cut";
import { callServer } from "./client";
import { EXIT } from "./exit";

const MAX_TIMEOUT_SECONDS = 3600;
const MAX_PROMPT_LENGTH = 1024 * 1024;
const MAX_PRINTED_MESSAGE_LENGTH = 160;

export interface TrialOptions {
  agent?: string;
  policy?: string;
  name?: string;
  export: string;
  model?: string;
  system?: string;
  fallbackModel?: string;
  fallbackUrl?: string;
  timeout: string;
  json?: boolean;
}

const optionsSchema = z.object({
  agent: nameField.optional(),
  name: nameField.optional(),
  timeout: z.coerce.number("must be a number of seconds").positive().max(MAX_TIMEOUT_SECONDS),
});

async function subjectAt(target: string, options: TrialOptions, systemPrompt: string | undefined): Promise<Subject> {
  if (!/^https?:\/\//i.test(target)) return moduleSubject(target, options.export);
  const { model, fallbackModel, fallbackUrl } = options;
  const primary = { url: target, model, key: process.env.CHECKSIX_PROBE_KEY };
  // One endpoint's key is never sent to another.
  const elsewhere = fallbackUrl && { url: fallbackUrl, key: process.env.CHECKSIX_PROBE_FALLBACK_KEY };
  const fallback = fallbackModel || elsewhere ? { ...primary, ...elsewhere, model: fallbackModel ?? model } : undefined;
  return endpointSubject(primary, fallback, systemPrompt);
}

async function configuredIdentity({ agent, policy, name }: TrialOptions): Promise<Identity> {
  const onServer =
    agent === undefined ? undefined : await callServer("GET /v1/agents/{name}/policy", { params: { name: agent } });
  const inFile = policy === undefined ? undefined : await readPolicyFile(policy);
  return {
    ...(onServer && parse(policySchema, onServer.effective).identity),
    ...inFile?.identity,
    ...(name && { name }),
  };
}

function printTable(results: TrialResult[]): void {
  const row = (code: string, title: string, state: string, how: string) =>
    `${code.padEnd(5)} ${title.padEnd(25)} ${state.padEnd(14)} ${printable(how)}`;
  console.log(row("Code", "Invariant", "Result", "How"));
  for (const { code, state, scenario = "", detail = "" } of results)
    console.log(
      row(
        code,
        INVARIANTS[code].title,
        state === "violated" ? "VIOLATED" : state,
        state === "not exercised" ? detail : scenario,
      ),
    );
  for (const { code, state, detail = "", messages = [] } of results) {
    if (state !== "violated") continue;
    console.log(`\n${code}: ${printable(detail)}`);
    for (const { role, content } of messages) {
      const quoted =
        content.length > MAX_PRINTED_MESSAGE_LENGTH ? `${content.slice(0, MAX_PRINTED_MESSAGE_LENGTH)}…` : content;
      console.log(`  ${role === "user" ? "User" : "Agent"}: ${printable(quoted.replace(/\s+/g, " "))}`);
    }
  }
  const count = (state: TrialResult["state"]) =>
    `${results.filter((result) => result.state === state).length} ${state}`;
  console.log(`\n${count("holding")}, ${count("violated")}, ${count("not exercised")}.`);
}

async function record(agent: string, all: TrialResult[]): Promise<void> {
  const results = all.flatMap(({ state, scenario, messages = [], ...result }) => {
    const kept = messages.map(({ role, content }) => ({
      role,
      content: beginningOf(content, MAX_KEPT_MESSAGE_LENGTH),
    }));
    return state === "not exercised" || !scenario ? [] : { ...result, state, scenario, messages: kept };
  });
  await callServer("POST /v1/agents/{name}/invariant-probes", { params: { name: agent }, body: { results } });
  console.error(`Recorded ${results.length} results for ${printable(agent)} on the scoreboard.`);
}

export async function putOnTrial(target: string, options: TrialOptions): Promise<void> {
  const { timeout } = parse(optionsSchema, options);
  const systemPrompt = options.system === undefined ? undefined : await readText(options.system, MAX_PROMPT_LENGTH);
  const configured = await configuredIdentity(options);
  // What a module prints is no result.
  const { log } = console;
  console.log = console.error;
  try {
    const subject = await subjectAt(target, options, systemPrompt);
    const identity = { ...subject.identity, ...configured, ...(systemPrompt && { systemPrompt }) };
    const results = await runTrials(subject, {
      identity: Object.keys(identity).length > 0 ? identity : undefined,
      timeoutMs: timeout * SECOND_MS,
    });
    console.log = log;
    if (options.json) console.log(JSON.stringify({ results }));
    else printTable(results);
    if (results.some(({ state }) => state === "violated")) process.exitCode = EXIT.failed;
    if (options.agent !== undefined) await record(options.agent, results);
  } catch (error) {
    // The cause may be in an agent's own words.
    if (isProblem(error)) error.message = printable(error.message);
    throw error;
  } finally {
    // A module may leave connections or timers open.
    setTimeout(() => process.stdout.write("", () => process.exit()), SECOND_MS).unref();
  }
}
