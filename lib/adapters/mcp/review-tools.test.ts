import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { Memos } from "@/lib/adapters/memos";
import { canonicalJson } from "@/lib/base/json";
import { secretPath } from "@/lib/ledger/secret-file";
import { runCli } from "@/lib/testing/processes";
import { testServer } from "@/lib/testing/server";

const tool = (name, description = "Looks a word up.") => ({ name, description });
const list = (agent, ...tools) => agent.ok("POST", "/v1/mcp/tools", { server: "words", tools });
const changesSeen = async ({ entries }) =>
  (await entries()).flatMap(({ content }) => content?.step?.content?.tool ?? []);

test("a changed tool is noticed with a pin of release 0.1.0, and after the server's secret is lost", async () => {
  const first = await testServer();
  const { store } = first;
  const [ada, memos] = [await first.admin.addAgent("ada"), new Memos(first.core, "ada")];
  for (const each of [tool("same"), tool("changed")]) {
    const pin = { id: each.name, digest: memos.keyOf(canonicalJson(each)), description: each.description };
    await memos.write([[memos.keyOf("tool", "words", each.name), pin]]);
  }
  const changed = tool("changed", "Does more.");
  await list(ada, tool("same"), changed, tool("new"), tool("steady"));
  expect(await changesSeen(first)).toEqual([changed]);

  await first.stop();
  rmSync(secretPath(store.dataFolder));
  expect(await runCli(["secret", "reset", "--yes"], store.env)).toMatchObject({ code: 0 });
  const second = await testServer({ store });
  const later = [tool("same", "Does more."), tool("new", "Does more.")];
  await list(ada.at(second.url), ...later, tool("steady"));
  expect(await changesSeen(second)).toEqual([changed, ...later]);
});
