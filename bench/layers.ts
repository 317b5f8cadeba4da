// The longest turn of a core's main thread while policies of the largest size are saved, merged and used.
// It counts processor time from /proc, so it needs Linux. Usage: npx tsx bench/layers.ts [SHAPE…]
import { readFileSync } from "node:fs";
import { readSettings } from "@/lib/base/settings";
import { createToken } from "@/lib/features/fleet/people/create-token";
import { MAX_LIST_LENGTH } from "@/lib/rules/fields";
import { MAX_POLICY_BYTES } from "@/lib/rules/policy/text";
import { startServer } from "@/lib/server/start-server";
import { Api } from "@/lib/testing/api";
import { createScratchStore } from "@/lib/testing/databases";

const AGENTS = 40;
const TAGS = ["a", "b", "c", "d", "e", "f"];

const times = <Item>(count: number, item: (index: number) => Item) =>
  Array.from({ length: count }, (_, at) => item(at));

function toolsOf(settings: object) {
  const count = Math.floor(MAX_POLICY_BYTES / JSON.stringify({ tool_000000: settings }).length);
  return { tools: Object.fromEntries(times(count, (at) => [`tool_${String(at).padStart(6, "0")}`, settings])) };
}

const schema = { type: "object", properties: { id: { type: "string", description: "The order. ".repeat(40) } } };
const names = times(MAX_LIST_LENGTH, (at) => (at % 10 === 0 ? `group-${at}-*` : `agent-${at}`));

const SHAPES: Record<string, object> = {
  schemas: toolsOf({ schema, approval: "person" }),
  tools: toolsOf({ ratePerMinute: 5 }),
  lists: { teammates: names, sources: { channels: names, peers: names } },
};

const processorMs = () => Number(readFileSync("/proc/thread-self/schedstat", "utf8").split(" ")[0]) / 1e6;

async function longestTurn(work: () => Promise<unknown>): Promise<number> {
  let [last, longest] = [processorMs(), 0];
  function endTurn() {
    longest = Math.max(longest, processorMs() - last);
    last = processorMs();
  }
  const timer = setInterval(endTurn, 1);
  await work().finally(() => clearInterval(timer));
  endTurn();
  return Math.round(longest);
}

/** The client shares the core's thread, so it neither writes nor reads JSON. */
async function send({ url, secret }: Api, method: string, path: string, body?: string): Promise<void> {
  const response = await fetch(url + path, { method, body, headers: { authorization: `Bearer ${secret}` } });
  if (!response.ok) throw new Error(await response.text());
  await response.arrayBuffer();
}

async function measure(policy: string) {
  const store = await createScratchStore();
  const settings = readSettings({ CHECKSIX_LOG_LEVEL: "error", ...store.env });
  const { core, url, stop } = await startServer({ settings, host: "127.0.0.1", port: 0, dashboard: false });
  try {
    const admin = new Api(url, (await createToken(core, "local:bench", { name: "admin", role: "admin" })).token);
    const team = await admin.addPerson("lead", "admin", { tags: ["a"] });
    for (const tag of TAGS) await send(admin, "PUT", `/v1/tags/${tag}/policy`, policy);
    const tagSets = times(2 ** TAGS.length, (bits) => TAGS.filter((_, at) => bits & (1 << at)));
    const mostTags = tagSets.sort((one, other) => other.length - one.length);
    // Without the lock, since forty checks for conflicts would take most of the time.
    const data = times(AGENTS - 1, (at) => ({ name: `agent-${at}`, tags: JSON.stringify(mostTags[at + 1]) }));
    await core.db.agent.createMany({ data: data.map((row) => ({ ...row, createdAt: 0, createdBy: "local:bench" })) });
    const ada = await admin.addAgent("ada");
    const settled = (request: () => Promise<unknown>) =>
      longestTurn(() => request().then(() => admin.ok("GET", "/v1/agents")));
    await admin.ok("GET", "/v1/agents");
    return {
      retag: await settled(() => admin.ok("PUT", "/v1/agents/ada/tags", { tags: TAGS.slice(0, 4) })),
      "fleet's save": await settled(() => send(admin, "PUT", "/v1/policy", policy)),
      "team's save": await settled(() => send(team, "PUT", "/v1/tags/a/policy", policy)),
      "first step": await settled(() => ada.decide("tool_000001")),
      read: await settled(() => send(admin, "GET", "/v1/agents/ada/policy")),
    };
  } finally {
    await stop();
    await store.remove();
  }
}

for (const shape of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SHAPES))
  console.log(shape, "longest turn in ms:", await measure(JSON.stringify(SHAPES[shape])));
