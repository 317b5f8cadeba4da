import { once } from "node:events";
import { createServer } from "node:http";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { sendJson } from "@/lib/base/wire/respond";
import { testServer } from "@/lib/testing/server";
import { bearerClient } from "./index";

test("a name stays one segment of the path, a query leaves out what is undefined, and a refusal is a Problem", async () => {
  const { url, admin } = await testServer();
  const [call, name] = [bearerClient(url, admin.secret), "a/b?c=%41#d"];
  await call("POST /v1/agents", { body: { name } });
  const saving = { params: { name }, query: { note: "One & two" }, body: { maxCycles: 3 } };
  expect(await call("PUT /v1/agents/{name}/policy", saving)).toEqual({ version: 1 });
  expect(
    await call("GET /v1/agents/{name}/policy/versions", { params: { name }, query: { before: undefined } }),
  ).toMatchObject({
    versions: [{ version: 1, note: "One & two" }],
  });
  await expect(call("GET /v1/halts/{id}", { params: { id: "none" } })).rejects.toMatchObject({
    status: 404,
    code: "unknown_halt",
  });
});

test("a 200 that is not the route's answer is never taken for a halt", async () => {
  const server = createServer((_request, response) => sendJson(response, 200, { ok: true }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const call = bearerClient(`http://127.0.0.1:${server.address().port}`, "token");
  await expect(call("POST /v1/halts", { body: { scope: { kind: "fleet" }, reason: "Now" } })).rejects.toMatchObject({
    code: "unexpected_answer",
    message: expect.stringMatching(/at id.*Whether the request took effect is not known/),
  });
});

test("a browser loads the client without the core", async () => {
  const entryPoints = ["components/live/use-live.ts", "components/live/use-command.ts"];
  const { metafile } = await build({
    entryPoints,
    bundle: true,
    write: false,
    outdir: "none",
    metafile: true,
    packages: "external",
  });
  const imports = Object.values(metafile.outputs).flatMap((output) => output.imports.map(({ path }) => path));
  expect(imports.filter((name) => /^node:|prisma|sqlite|^pg$|ajv|re2js|better-auth/.test(name))).toEqual([]);
  const inputs = Object.keys(metafile.inputs);
  expect(inputs).toContain("lib/http/answers.ts");
  expect(
    inputs.filter((file) => /^(app|lib\/(http\/routes\/|ledger\/(?!answers)|pipeline\/|base\/db\/))/.test(file)),
  ).toEqual([]);
});
