import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { decodeText } from "./decode";
import { jsonRecords } from "./json-records";
import { readLines, readText } from "./read";

async function all<Item>(items: AsyncIterable<Item>) {
  const gathered = [];
  for await (const item of items) gathered.push(item);
  return gathered;
}

const cut = <Whole extends string | Buffer>(whole: Whole, size: number) =>
  Array.from({ length: Math.ceil(whole.length / size) }, (_, at) => whole.slice(at * size, (at + 1) * size) as Whole);

const TEXT = '{"a": "café 😀"}\n\nlast é';
const WINDOWS_TEXT = TEXT.replaceAll("\n", "\r\n");

test.each([
  ["UTF-8", Buffer.from(TEXT), TEXT],
  ["UTF-8 with a mark and CRLF", Buffer.from(`\ufeff${WINDOWS_TEXT}`), TEXT],
  ["bare CR", Buffer.from(TEXT.replaceAll("\n", "\r")), TEXT],
  ["UTF-16LE", Buffer.from(`\ufeff${WINDOWS_TEXT}`, "utf16le"), TEXT],
  ["UTF-16BE", Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16(), TEXT],
  ["UTF-16 with no mark", Buffer.from(TEXT, "utf16le"), TEXT],
  ["Windows-1252", Buffer.from("the price: \x80 5, café", "latin1"), "the price: € 5, café"],
])("%s reads alike wherever its chunks are cut", async (_name, bytes, expected) => {
  for (const size of [1, 2, 3, 7, 1000]) expect((await all(decodeText(cut(bytes, size), "f"))).join("")).toBe(expected);
});

test("lines keep their numbers, and what cannot be read is named", async () => {
  const folder = mkdtempSync(join(tmpdir(), "checksix-files-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = join(folder, "a");
  writeFileSync(path, "one\r\n \r\nthree");
  expect(await all(readLines(path))).toEqual([
    { number: 1, text: "one" },
    { number: 3, text: "three" },
  ]);
  await expect(readText(path, 5)).rejects.toThrow("longer than 5");
  await expect(readText(folder)).rejects.toThrow("it is a folder");
  await expect(readText(join(folder, "b"))).rejects.toThrow("no such file");
  writeFileSync(path, "PK\x03\x04");
  await expect(readText(path)).rejects.toThrow("zip archive");
});

test("records are the same as lines, as an array or indented", async () => {
  const records = fc.array(fc.record({ value: fc.jsonValue({ maxDepth: 3 }) }), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(records, fc.integer({ min: 1, max: 40 }), async (values, size) => {
    const each = (indent: number) => values.map((value) => JSON.stringify(value, null, indent)).join("\n");
    for (const text of [each(0), each(2), JSON.stringify(values), JSON.stringify(values, null, 2)]) {
      const read = await all(jsonRecords(cut(text, size)));
      expect(JSON.stringify(read.map((record) => "value" in record && record.value))).toBe(JSON.stringify(values));
    }
  });
  await fc.assert(property, { seed: 6, numRuns: 40 });
});

test("a line that is cut short anywhere costs only that line, and is not quoted", async () => {
  const line = '{"id": "hush\\"", "list": [{"a": 1}, {"b": [true]}], "c": {}}';
  for (let length = 1; length < line.length; length++) {
    const read = await all(jsonRecords([`${line}\n${line.slice(0, length)}\n${line}\n${line}\n`]));
    expect(
      read.map((record) => [record.line, !record.fault]),
      `cut at ${length}`,
    ).toEqual([
      [1, true],
      [2, false],
      [3, true],
      [4, true],
    ]);
    expect(read[1].fault).not.toContain("hush");
  }
});

test("an array that never ends gives its items, and says so", async () => {
  expect(await all(jsonRecords(['[{"a": 1},\n{"a": 2},']))).toMatchObject([
    { value: { a: 1 } },
    { line: 2 },
    { fault: expect.stringContaining("never closed") },
  ]);
});
