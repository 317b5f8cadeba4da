import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { jsonRecords } from "./json-records";
import { readLines, readText, textLines } from "./read";

async function all<Item>(items: AsyncIterable<Item>) {
  const gathered = [];
  for await (const item of items) gathered.push(item);
  return gathered;
}

function input(content: string | Buffer, size = 1000) {
  const bytes = Buffer.from(content);
  const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
    bytes.subarray(at * size).subarray(0, size),
  );
  return { name: "f", chunks };
}

const recordsOf = (content: string | Buffer, size?: number) => all(jsonRecords(input(content, size)));

const TEXT = '{"a": "café 😀"}\n\nlast é';

test.each([
  ["UTF-8", TEXT],
  ["UTF-8 with a mark and CRLF", `\ufeff${TEXT.replaceAll("\n", "\r\n")}`],
  ["bare CR", TEXT.replaceAll("\n", "\r")],
])("%s reads alike wherever its chunks are cut", async (_name, saved) => {
  const lines = TEXT.split("\n").map((text, at) => ({ number: at + 1, text }));
  for (const size of [1, 2, 3, 7, 1000]) expect(await all(textLines(input(saved, size)))).toEqual(lines);
});

test.each([
  ["UTF-16LE", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["UTF-16BE", Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16()],
  ["UTF-16 with no mark", Buffer.from("{}", "utf16le")],
  ["Windows-1252", Buffer.from("the price: \x80 5, café", "latin1")],
  ["gzip", gzipSync(TEXT)],
])("%s is refused, with the cure", async (_name, bytes) => {
  await expect(all(textLines(input(bytes)))).rejects.toThrow("f is not UTF-8 text. Save the file as UTF-8");
});

test("blank lines are left out, and what cannot be read is named", async () => {
  const folder = mkdtempSync(join(tmpdir(), "checksix-files-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "a");
  writeFileSync(path, "one\r\n \r\nthree\r\n");
  expect(await all(readLines(path))).toEqual(["one", "three"]);
  expect(await readText(path)).toBe("one\n \nthree\n");
  await expect(readText(path, 5)).rejects.toThrow("longer than 5");
  await expect(readText(folder)).rejects.toThrow("it is a folder");
  await expect(readText(join(folder, "b"))).rejects.toThrow("no such file");
});

test("records are the same as lines, as an array or indented", async () => {
  const value = fc.jsonValue({ maxDepth: 3, stringUnit: "binary" });
  const records = fc.array(fc.record({ value }), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(records, fc.integer({ min: 1, max: 40 }), async (values, size) => {
    const each = (indent: number) => values.map((value) => JSON.stringify(value, null, indent)).join("\n");
    for (const text of [each(0), each(2), JSON.stringify(values), `\ufeff${JSON.stringify(values, null, 2)}`]) {
      const read = await recordsOf(text, size);
      expect(JSON.stringify(read.map((record) => "value" in record && record.value))).toBe(JSON.stringify(values));
    }
  });
  const awkward = [
    "\ud800",
    "a\udc00\ud800b",
    "\ufeffhidden",
    "\n\ufeffhidden in a longer text",
    JSON.parse('{"__proto__": 1}'),
  ];
  const examples = [1, 1000].map((size) => [awkward.map((value) => ({ value })), size]);
  await fc.assert(property, { seed: 6, numRuns: 40, examples });
});

test("an array's items keep their lines and every digit, and an array of other things is one record", async () => {
  expect(await recordsOf('[\n{"id":\n9007199254740993},\n\n{"id": 0.5}]\n[\n1, {}]')).toEqual([
    { line: 2, value: { id: 9007199254740993n } },
    { line: 5, value: { id: 0.5 } },
    { line: 6, value: [1, {}] },
  ]);
});

test.each(["", "\n"])("an array with no end gives its items as they come, with %j between them", async (gap) => {
  function* chunks() {
    yield Buffer.from("[");
    for (;;) yield Buffer.from(`{"a": "${"x".repeat(1e6)}"},${gap}`);
  }
  expect((await jsonRecords({ name: "f", chunks: chunks() }).next()).value).toMatchObject({ line: 1, value: {} });
});

test("a line that is cut short anywhere costs only that line, and is not quoted", async () => {
  const line = Buffer.from('{"id": "hush\\"é", "list": [{"a": 1}, {"b": [true]}], "c": {}}');
  for (let length = 1; length < line.length; length++) {
    for (const bad of [0, 1, 3]) {
      const lines = [line, line, line, line].with(bad, line.subarray(0, length));
      const read = await recordsOf(Buffer.concat(lines.flatMap((bytes) => [bytes, Buffer.from("\n")])));
      expect(
        read.map((record) => [record.line, !record.fault]),
        `cut at ${length}`,
      ).toEqual(lines.map((_, at) => [at + 1, at !== bad]));
      expect(read[bad].fault).not.toContain("hush");
    }
  }
});

test.each([
  ["never ends", "", 1, "never closed"],
  ["has a slip", '\n{"a": hush},\n{"a": 5}]', 4, "is not valid JSON"],
  ["has a comma too many", "\n]", 4, "is not valid JSON"],
  ["is not UTF-8", '\n{"a": "caf\xe9 noir"}]', 4, "is not UTF-8"],
])("an array that %s gives its items up to there, and says so", async (_name, end, line, cause) => {
  const read = await recordsOf(Buffer.from(`[{"a": 1},\n{"a": 2},\n{"a": 3},${end}`, "latin1"));
  expect(read).toMatchObject([
    { value: { a: 1 } },
    { line: 2 },
    { line: 3 },
    { line, fault: expect.stringContaining(cause) },
  ]);
  expect(read[3].fault).not.toContain("hush");
});
