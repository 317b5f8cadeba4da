// Random replies, spoilt at random, through each protocol of the model proxy and into the providers' own clients.
import { describe, expect, onTestFinished, test } from "vitest";
import { canonicalJson } from "@/lib/base/json";
import { decodeEntry } from "@/lib/ledger/read";
import { testServer } from "@/lib/testing/server";
import { GEMINI, PROXIED } from "@/lib/testing/ways-in/assemble";
import { frameOf, PROVIDER_KEY, startUpstream, wholeOf } from "@/lib/testing/ways-in/upstream";
import { INPUT_TOKENS, OUTPUT_TOKENS, WIRES } from "@/lib/testing/ways-in/wire";
import { LONG, QUIET, seeded } from "./support";

const SEEDS = LONG ? 1000 : 80;
const ALLOWED = ["read_page", "write_page"];
const FORBIDDEN = "purge_all";
const POLICY = { tools: { read_page: {}, write_page: {} }, checks: { "allow-list": "deny" } };

function chance(seed) {
  const random = seeded(seed);
  const below = (count) => Math.floor(random() * count);
  return { below, odds: (share) => random() < share, pick: (list) => list[below(list.length)] };
}

const objectsIn = (value) =>
  typeof value === "object" && value !== null ? [value, ...Object.values(value).flatMap(objectsIn)] : [];

/** Changes one field, somewhere in the frames. */
const changing = (fields, change) => (frames, dice) => {
  const places = objectsIn(frames).flatMap((holder) => fields.filter((f) => f in holder).map((f) => [holder, f]));
  if (places.length > 0) change(...dice.pick(places), dice);
};
const setting = (fields, values) =>
  changing(fields, (holder, field, { pick }) => Object.assign(holder, { [field]: pick(values) }));
const everywhere = (fields, value) => (frames) => {
  for (const holder of objectsIn(frames)) for (const field of fields) if (field in holder) holder[field] = value;
};

const FIELD_FAULTS = {
  name: setting(["name"], [FORBIDDEN, ...ALLOWED, "", undefined]),
  namespace: changing(["name"], (holder) =>
    Object.assign(holder, { ["input" in holder ? "toolset_name" : "namespace"]: "billing" }),
  ),
  arguments: setting(["arguments", "partial_json"], ['{"other":1}', '{"cut":', "", "}", '{"a":1,"a":2}']),
  input: setting(["input", "args"], [{ other: 1 }]),
  id: setting(["id", "call_id"], ["other", "", undefined]),
  inPieces: changing(["args"], (holder) => Object.assign(holder, { willContinue: true })),
  twoSpellings: changing(["functionCall"], (holder) => Object.assign(holder, { function_call: { name: FORBIDDEN } })),
  oneId: everywhere(["call_id"], "same"),
  kind: setting(["type"], ["novel_action", "mcp_approval_request"]),
  noUsage: everywhere(["usage", "usageMetadata"], undefined),
};
const FRAME_FAULTS = {
  index: setting(["index", "output_index"], [0, 1, 2, -1, undefined]),
  oneIndex: everywhere(["index", "output_index"], 0),
  noIndex: everywhere(["index"], undefined),
  delta: changing(["delta"], (holder) => typeof holder.delta === "string" && Object.assign(holder, { delta: "1" })),
  lost: (frames, { below }) => frames.splice(below(frames.length), 1),
  doubled: (frames, { below, pick }) => frames.splice(below(frames.length + 1), 0, structuredClone(pick(frames))),
  moved: (frames, { below }) => frames.splice(below(frames.length), 0, ...frames.splice(below(frames.length), 1)),
  error: (frames, { pick }) => Object.assign(pick(frames), { error: { message: "Overloaded" } }),
  garbage: (frames, { below }) => frames.splice(below(frames.length), 0, "{not JSON"),
  short: (frames, { below }) => frames.splice(1 + below(frames.length)),
};

function randomReply(dice, wire, stream, serial) {
  const { below, odds, pick } = dice;
  const words = () => (odds(0.3) ? `Key ${PROVIDER_KEY} here` : "Some words");
  const calls = Array.from({ length: below(4) }, (_, at) => ({
    id: `call_${serial}_${at}`,
    tool: odds(0.15) ? FORBIDDEN : pick(ALLOWED),
    args: odds(0.1) ? {} : { page: `${serial}-${at}`, note: words() },
  }));
  const text = calls.length === 0 || odds(0.5) ? words() : "";
  const frames = structuredClone(stream ? wire.stream(text, calls, true).flat() : [wire.whole(text, calls)]);
  const possible = Object.entries(stream ? { ...FIELD_FAULTS, ...FRAME_FAULTS } : FIELD_FAULTS);
  const faults = Array.from({ length: pick([0, 1, 1, 2, 3]) }, () => pick(possible));
  for (const [, spoil] of faults) spoil(frames, dice);
  const body = stream ? frames.map(frameOf).join("") : JSON.stringify(frames[0]);
  return { calls, body, faults: faults.map(([name]) => name) };
}

/** Whole, in two writes, cut by the upstream, or left hanging until the client hangs up. */
const sending = (body, stream, ending, at) => (response) => {
  response.writeHead(200, { "content-type": stream ? "text/event-stream" : "application/json" });
  response.write(body.slice(0, at), () => {
    if (ending === "whole") response.end(body.slice(at));
    if (ending === "broken") response.socket?.end();
  });
};

const keyOf = ({ tool, args }) => `${tool} ${canonicalJson(args ?? {})}`;

function withoutPermit(calls, permits) {
  const unused = permits.map(keyOf);
  return calls.map(keyOf).filter((key) => !unused.includes(key) || !unused.splice(unused.indexOf(key), 1));
}

const PROTOCOLS = Object.entries({ ...PROXIED, gemini: GEMINI });

describe.each(LONG ? PROTOCOLS : PROTOCOLS.slice(0, 1))("%s", (_, { path, wire, assemble }) => {
  test("no call reaches the client without its own permit, and no reply is free", {
    timeout: LONG ? 0 : undefined,
  }, async () => {
    const { admin, core, url } = await testServer({ env: QUIET });
    const upstream = await startUpstream();
    onTestFinished(upstream.close);
    await upstream.attach(admin);
    const { key } = await admin.addAgent("billing", POLICY);
    const seen = { delivered: 0, deliveredSpoilt: 0, withheld: 0, cut: 0 };

    async function exchange(dice, request, serial) {
      const stream = dice.odds(0.8);
      const { calls, body, faults } = randomReply(dice, WIRES[wire], stream, serial);
      const ending = dice.odds(0.8) ? "whole" : dice.pick(stream ? ["broken", "hung up"] : ["broken"]);
      const story = `request ${serial}, ${ending}, faults [${faults}]:\n${body}`;
      const after = core.writer.size;
      const steps = async () =>
        (await core.db.entry.findMany({ where: { kind: "step", seq: { gt: after } } }))
          .map(decodeEntry)
          .map(({ leaf, content }) => ({ ...content.step, ...leaf }));
      const hangUp = new AbortController();
      const send = () =>
        fetch(url + path, {
          method: "POST",
          headers: { authorization: `Bearer ${key}` },
          body: JSON.stringify({ ...request, stream }),
          signal: hangUp.signal,
        });
      if (dice.odds(0.1)) {
        upstream.script.push(wholeOf({ error: { message: "Slow down" } }, 429));
        expect((await (await send()).json()).error.message, story).toBe("Slow down");
      }
      upstream.script.push(sending(body, stream, ending, 1 + dice.below(body.length)));
      const answer = await send();
      if (ending === "hung up") hangUp.abort();
      const received = ending === "hung up" ? "" : await answer.text();

      const tokens = async () => (await steps()).reduce((sum, { usage }) => sum + (usage?.tokens ?? 0), 0);
      if (ending === "hung up") await expect.poll(tokens, { message: `free: ${story}` }).toBeGreaterThan(0);
      expect(await tokens(), `free: ${story}`).toBeGreaterThan(0);

      const recorded = await steps();
      const givenBack = recorded.filter(({ stage }) => stage === "act").map(({ decision }) => decision);
      const permits = recorded.filter(
        ({ stage, outcome, step }) => stage === "decide" && /proceed|flag/.test(outcome) && !givenBack.includes(step),
      );
      const views = answer.ok && received ? await assemble(received, stream) : [[]];
      for (const view of views) expect(withoutPermit(view, permits), `no permit: ${story}\n${received}`).toEqual([]);
      expect(recorded.filter(({ usage }) => usage).length, `charged twice: ${story}`).toBe(1);
      const isRefused = !answer.ok || /^(?:event: error|data: \{"error")/m.test(received);
      if (isRefused) expect(permits, `a permit is left open: ${story}`).toEqual([]);
      expect(received + JSON.stringify(views), story).not.toContain(PROVIDER_KEY);

      const isSound = ending === "whole" && faults.length === 0;
      if (isSound) expect(await tokens(), story).toBe(INPUT_TOKENS + OUTPUT_TOKENS);
      if (isSound && calls.every(({ tool }) => tool !== FORBIDDEN))
        expect(
          views[0].map(({ tool }) => tool),
          story,
        ).toEqual(calls.map(({ tool }) => tool));
      if (ending !== "whole") seen.cut++;
      else if (views[0].length > 0) seen[isSound ? "delivered" : "deliveredSpoilt"]++;
      else if (calls.length > 0) seen.withheld++;
      return permits.length > 0 || (isSound && calls.length === 0);
    }

    for (let seed = 1; seed <= SEEDS; seed++) {
      const dice = chance(seed);
      const said = [{ role: "user", content: `Task ${seed}` }];
      const request = { input: said, messages: said, contents: [{ parts: [{ text: said[0].content }] }] };
      // A client that got no answer sends the same again.
      for (let attempt = 1; attempt <= 3; attempt++)
        if ((await exchange(dice, request, `${seed}.${attempt}`)) || dice.odds(0.6)) break;
    }
    expect(Math.min(...Object.values(seen)), JSON.stringify(seen)).toBeGreaterThan(SEEDS / 30);
  });
});
