import { Ajv2020 } from "ajv/dist/2020.js";
import { describe, expect, test } from "vitest";
import { Api } from "@/lib/testing/api";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { ROUTES } from "./routes";

test("the OpenAPI document has every route, and its schemas agree with the server", async () => {
  const { url, admin } = await testServer();
  const agent = await admin.addAgent("billing");
  const { openapi, paths } = await new Api(url).ok("GET", "/v1/openapi.json");
  const operations = Object.values(paths).flatMap(Object.values);
  expect(openapi).toBe("3.1.0");
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(
    ROUTES.filter(({ path }) => !path.includes("...")).length,
  );
  expect(paths["/v1/signal"].get.parameters).toMatchObject([
    { name: "instance", in: "query", required: true },
    { name: "labels", in: "query", required: false },
  ]);

  const ajv = new Ajv2020({ strict: false, logger: false });
  const validatorOf = ({ content }) => ajv.compile(content["application/json"].schema);
  for (const { requestBody } of operations) if (requestBody) expect(() => validatorOf(requestBody)).not.toThrow();
  for (const { responses } of operations) {
    expect(Object.keys(responses[200].content)).not.toEqual([]);
    for (const { schema } of Object.values(responses[200].content)) expect(() => ajv.compile(schema)).not.toThrow();
  }
  const status = await admin.ok("GET", "/v1/status");
  const isStatus = validatorOf(paths["/v1/status"].get.responses[200]);
  expect([status, { ...status, later: 1 }, { ...status, halts: undefined }].map((each) => isStatus(each))).toEqual([
    true,
    true,
    false,
  ]);
  const { requestBody, responses } = paths["/v1/steps"].post;
  for (const fields of [{ tool: "search" }, {}, { tool: "x".repeat(201) }, { tool: "search", estimate: { usd: -1 } }]) {
    const step = { id: "one", run: "run", stage: "decide", ...fields };
    const { status, body } = await agent.request("POST", "/v1/steps", step);
    expect([validatorOf(requestBody)(step), validatorOf(responses[200])(body)]).toEqual([
      status === 200,
      status === 200,
    ]);
  }
  const steps = ["One", "Another"].map((content) => ({ id: "same", run: "run", stage: "observe", content }));
  const batch = await agent.ok("POST", "/v1/steps", { steps });
  expect([batch.answers[1].problem.status, validatorOf(responses[200])(batch)]).toEqual([409, true]);
});

describe.each(DIALECTS)("metrics on %s", (dialect) => {
  test("need a person's token, and count what the ledger holds", async () => {
    const { url, admin } = await testServer({ dialect });
    const agent = await admin.addAgent('bill "ing"', { tools: { search: {} } });
    await agent.decide("search");
    await agent.decide("purge");
    await admin.halt();
    expect([
      (await new Api(url).request("GET", "/metrics")).status,
      (await agent.request("GET", "/metrics")).status,
    ]).toEqual([401, 403]);
    const viewer = await admin.addPerson("prometheus", "viewer");
    const name = 'agent="bill \\"ing\\""';
    await expect
      .poll(async () => (await viewer.ok("GET", "/metrics")).split("\n"))
      .toEqual(
        expect.arrayContaining([
          `checksix_steps_total{${name},outcome="proceed"} 1`,
          expect.stringContaining(`checksix_findings_total{${name},check="allow-list"`),
          `checksix_agent_halted{${name},mode="enforce"} 1`,
          'checksix_halts_in_force{kind="real"} 1',
          'checksix_part_up{part="store"} 1',
        ]),
      );
  });
});

test("OFREP's bulk answer has an ETag that follows the switch, and its errors have the protocol's shape", async () => {
  const { admin } = await testServer();
  const agent = await admin.addAgent("exporter");
  const bulk = (headers?, body = { context: { targetingKey: "job" } }) =>
    agent.request("POST", "/ofrep/v1/evaluate/flags", body, headers);
  const first = await bulk();
  const known = { "if-none-match": first.headers.get("etag") };
  expect([first.body.flags[0].value, (await bulk(known)).status]).toEqual([true, 304]);
  await admin.halt();
  expect(await bulk(known)).toMatchObject({ status: 200, body: { flags: [{ key: "may-run", value: false }] } });
  expect(await bulk({}, "{")).toMatchObject({ status: 400, body: { errorCode: "PARSE_ERROR" } });
  expect(await bulk({}, { context: 1 })).toMatchObject({ status: 400, body: { errorCode: "INVALID_CONTEXT" } });
});
