import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { sendJson } from "@/lib/base/wire/respond";
import { Api } from "@/lib/testing/api";
import { testServer } from "@/lib/testing/server";
import { ANSWERS } from "./answers";
import { ROUTES } from "./routes";

test("every route has an answer schema, or names the media types that it sends", () => {
  expect(ROUTES.filter(({ answer, sends }) => !answer === !sends?.mediaTypes.length).map(({ name }) => name)).toEqual(
    [],
  );
  const served = ROUTES.filter(({ answer }) => answer).map(({ name }) => name);
  expect(served.sort()).toEqual(Object.keys(ANSWERS).sort());
});

test("only an outside protocol sends JSON that has no schema", () => {
  const undescribed = ROUTES.filter(({ sends }) => sends?.mediaTypes.includes("application/json") && !sends.schema);
  expect(undescribed.map(({ name }) => name).filter((name) => !name.includes(" /proxy/"))).toEqual([
    "POST /v1/hooks/claude-code",
    "GET /v1/openapi.json",
  ]);
});

test("a route that writes its own response sends the media type that it names", async () => {
  const { admin } = await testServer();
  const reads = ROUTES.filter(({ name, sends }) => sends && /^GET (?!\/proxy|\/v1\/(signal|events))[^{]*$/.test(name));
  expect(reads.length).toBeGreaterThan(4);
  for (const { path, sends } of reads) {
    const query = path === "/v1/report" ? "?from=2026-01-01&to=2026-03-31" : "";
    const { headers } = await admin.request("GET", path + query);
    expect(sends.mediaTypes, path).toContain(headers.get("content-type").split(";")[0]);
  }
  const { sends } = ROUTES.find(({ path }) => path === "/v1/ledger/entries/{seq}/evidence");
  expect(sends.schema.safeParse(await admin.ok("GET", "/v1/ledger/entries/1/evidence")).error).toBeUndefined();
});

test.each([
  [{ alive: "yes" }, "alive: Invalid input"],
  [{ alive: true, secret: "x" }, "secret: is not a known field"],
])("tests fail on an answer that does not fit: %j", async (answer, fault) => {
  const server = createServer((_request, response) => sendJson(response, 200, answer));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  await expect(new Api(`http://127.0.0.1:${server.address().port}`).ok("GET", "/livez")).rejects.toThrow(fault);
});
