// Properties of the small parsers that have no test file of their own. The others' are beside them.
import { once } from "node:events";
import { createServer } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";
import { parse as parseCsv } from "csv-parse/sync";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { eventFrame } from "@/lib/base/event-stream";
import { isProblem } from "@/lib/base/problem";
import { parseJson } from "@/lib/base/wire/body";
import { csvCell } from "@/lib/features/records/download";
import { createRouter, decodeParams } from "@/lib/http/router";
import { nameField } from "@/lib/rules/fields";
import { matchesGlob } from "@/lib/rules/policy/globs";
import { readEvents } from "@/sdk/typescript/src/events";

const SEEDED = { seed: 9, numRuns: 300 };
const anyText = fc.string({ unit: "binary" });
const madeOf = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 8 });

/** An integer beyond 2^53 is read as a bigint, where `JSON.parse` rounds it. */
function rounded(value) {
  if (typeof value === "bigint") return Number(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(rounded);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, rounded(item)]));
}

test("any bytes are JSON or a clear 400, and JSON comes through as it is", () => {
  fc.assert(
    fc.property(fc.oneof(fc.uint8Array(), fc.json({ maxDepth: 5 })), (input) => {
      let value: unknown;
      try {
        value = parseJson(Buffer.from(input));
      } catch (error) {
        return void expect([isProblem(error) && error.status, typeof input]).toEqual([400, "object"]);
      }
      expect(rounded(value)).toEqual(JSON.parse(Buffer.from(input).toString()));
    }),
    SEEDED,
  );
});

test("any name survives a trip through a path", () => {
  const findRoute = createRouter([{ method: "POST", path: "/v1/agents/{name}/runs/{run}/reopen" }]);
  const name = anyText.filter((text) => nameField.safeParse(text).success);
  fc.assert(
    fc.property(name, name, (agent, run) => {
      expect(
        decodeParams(
          findRoute("POST", `/v1/agents/${encodeURIComponent(agent)}/runs/${encodeURIComponent(run)}/reopen`).rawParams,
        ),
      ).toEqual({
        name: agent,
        run,
      });
    }),
    SEEDED,
  );
});

test("a glob matches what the same regular expression does", () => {
  fc.assert(
    fc.property(
      madeOf("ab*"),
      madeOf("ab"),
      (glob, text) => matchesGlob(glob, text) === new RegExp(`^${glob.replaceAll("*", ".*")}$`).test(text),
    ),
    { ...SEEDED, numRuns: 3000 },
  );
});

test("a CSV cell reads back as its text, and never as a formula", () => {
  fc.assert(
    fc.property(fc.oneof(anyText, madeOf('=+-@",\n\t a')), (text) => {
      const [[cell, next]] = parseCsv(`${csvCell(text)},next\r\n`);
      expect([cell === text || cell === `'${text}`, /^\s*[=+\-@]/.test(cell), next]).toEqual([true, false, "next"]);
    }),
    SEEDED,
  );
});

test("the SDK reads the same events however the stream is cut", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  await fc.assert(
    fc.asyncProperty(fc.array(anyText), fc.integer({ min: 1, max: 40 }), async (reasons, size) => {
      const bytes = Buffer.from(reasons.map((reason) => eventFrame("state", { reason })).join(""));
      server.once("request", async (_request, response) => {
        for (let start = 0; start < bytes.length; start += size)
          await nextTurn(response.write(bytes.subarray(start, start + size)));
        response.end();
      });
      const read = [];
      const events = readEvents(`http://127.0.0.1:${server.address().port}`, {}, new AbortController().signal);
      for await (const { data } of events) read.push(JSON.parse(data).reason);
      expect(read).toEqual(reasons);
    }),
    { ...SEEDED, numRuns: 50 },
  );
});
