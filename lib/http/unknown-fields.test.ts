import { expect, test } from "vitest";
import { z } from "zod";
import { testServer } from "@/lib/testing/server";
import { ROUTES } from "./routes/index";

/** For each object that a schema takes, at any depth: an input with a stray field there, and that field's path. */
function strays(shape): [unknown, PropertyKey[]][] {
  expect([shape.allOf, shape.$ref, shape.prefixItems], "Teach unknown-fields.ts this kind of schema").toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  const forms = shape.oneOf ?? shape.anyOf;
  if (forms) return forms.flatMap(strays);
  if (shape.items) return strays(shape.items).map(([input, path]) => [[input], [0, ...path]]);
  if (!shape.properties) return [];
  const fields = Object.entries(shape.properties);
  const form = Object.fromEntries(fields.map(([name, field]) => [name, field.const]));
  return [
    [{ ...form, stray: 1 }, ["stray"]],
    ...fields.flatMap(([name, field]) =>
      strays(field).map(([input, path]) => [{ ...form, [name]: input }, [name, ...path]]),
    ),
  ];
}

const straysOf = (schema = z.object({})) => strays(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }));

test("every route for people refuses a field that it does not know, at any depth, and names it", async () => {
  const { admin, core } = await testServer();
  await admin.addAgent("ada");
  const before = core.writer.size;
  const forPeople = ROUTES.filter(({ access, body }) => access !== "agent" && (access !== "public" || body));
  let asked = 0;
  for (const { method, path, body, query } of forPeople) {
    const address = path.replaceAll(/\{[^}]+\}/g, "ada");
    const found = straysOf(body);
    // A policy is any JSON to its route, and has a validator of its own.
    const inBody = method === "GET" ? [] : found.length > 0 ? found : [[{ stray: 1 }, ["stray"]]];
    const requests = inBody.map(([input, field]) => [address, input, z.core.toDotPath(field)]);
    for (const [input] of query || method !== "GET" ? straysOf(query) : [])
      requests.push([`${address}?${new URLSearchParams(JSON.parse(JSON.stringify(input)))}`, undefined, "stray"]);
    for (const [target, input, field] of requests) {
      const { status, body: problem } = await admin.request(method, target, input);
      expect([status, problem.path], `${method} ${target} ${JSON.stringify(input)}`).toEqual([400, field]);
      expect(problem.detail).toMatch(/stray.*is not a known field/);
      asked += 1;
    }
  }
  expect(asked).toBeGreaterThan(forPeople.length);
  expect(core.writer.size).toBe(before);
});

test("a token that is meant to be limited is not made without its limit", async () => {
  const { admin } = await testServer();
  for (const field of ["expires", "constructor", "__proto__"]) {
    const { body } = await admin.request("POST", "/v1/tokens", `{"name":"kim","role":"admin","${field}":"soon"}`);
    expect(body).toMatchObject({ status: 400, path: field, detail: expect.stringContaining("expiresAt") });
  }
  const { paths } = await admin.ok("GET", "/v1/openapi.json");
  const schemaAt = (path) => paths[path].post.requestBody.content["application/json"].schema;
  expect(schemaAt("/v1/tokens").additionalProperties).toBe(false);
  expect(JSON.stringify(schemaAt("/v1/guard"))).not.toContain('"additionalProperties":false');
});

test("an agent may send fields that this version does not know, also on a route that people share", async () => {
  const { admin } = await testServer();
  const ada = await admin.addAgent("ada");
  expect((await ada.observe("Hello.", { stray: 1, source: { kind: "SELF", stray: 1 } })).outcome).toBe("proceed");
  const observation = {
    id: "o",
    source: "SELF",
    peerInfluence: 0,
    preemptionIndicators: 0,
    randomized: false,
    stray: 1,
  };
  const guard = (caller) => caller.request("POST", "/v1/guard", { observation, policy: { maxPeerInfluence: 0.5 } });
  expect([(await guard(ada)).status, (await guard(admin)).body.path]).toEqual([200, "observation.stray"]);
});
