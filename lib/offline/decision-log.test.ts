import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readTime, readTimeAs } from "@/lib/formats/read-time";
import { runCli } from "@/lib/testing/processes";
import { scoreDecisionLog } from "./decision-log";

const folder = mkdtempSync(join(tmpdir(), "checksix-log-"));
afterAll(() => rmSync(folder, { recursive: true }));

const COLUMNS = ["agent", "peer", "point", "choice", "anticipates", "at"];
/** An hour apart, over the end of a month. */
const ROWS = Array.from({ length: 30 }, (_, at) => {
  const choice = ["north", "süd", "east"][at % 3];
  return ["ada", "eve", "route", choice, choice, new Date(Date.UTC(2026, 0, 31, at)).toISOString()];
});
const csv = (delimiter = ",", rows = ROWS, header = COLUMNS) =>
  [header, ...rows].map((row) => row.join(delimiter)).join("\n");
const objects = ROWS.map((row) => Object.fromEntries(COLUMNS.map((name, at) => [name, row[at]])));
const jsonLines = objects.map((row) => JSON.stringify(row)).join("\n");

async function score(content, timeFormat?: string) {
  const [file, faults] = [join(folder, "log"), []];
  writeFileSync(file, content);
  return { contests: await scoreDecisionLog(file, (fault) => faults.push(fault), timeFormat), faults };
}

test.each([
  ["JSON Lines", jsonLines],
  ["a JSON array", JSON.stringify(objects, null, 2)],
  ["a byte order mark, CRLF and blank lines", `\ufeff${csv().replaceAll("\n", "\r\n\r\n")}`],
  ["tabs, and bare CR", csv("\t").replaceAll("\n", "\r")],
  [
    "a title row, semicolons and capitals",
    `Decisions, January\n;;;\n${csv(
      ";",
      ROWS,
      COLUMNS.map((name) => name.toUpperCase()),
    )}\n;;;;;`,
  ],
  [
    "quotes, and a note over two lines",
    csv(
      ",",
      ROWS.map((row) => [...row, "a, \nb"].map((cell) => `"${cell}"`)),
      [...COLUMNS, "note"],
    ),
  ],
  ["the day first", csv().replaceAll(/(\d{4})-(\d\d)-(\d\d)T(.{5}).*/g, "$3/$2/$1 $4"), "d/M/yyyy H:mm"],
  ["the month first", csv().replaceAll(/(\d{4})-(\d\d)-(\d\d)T(.{5}).*/g, "$2/$3/$1 $4"), "M/d/yyyy H:mm"],
])("a log saved with %s gives the same result", async (_name, content, timeFormat?: string) => {
  const plain = await score(csv());
  expect(plain.contests).toMatchObject([{ decisions: 30, matches: 30, surface: ["own-1"], regularGapMs: 3_600_000 }]);
  expect(await score(content, timeFormat)).toEqual({ ...plain, faults: [] });
});

test.each([
  ["anticipates", "with a capital", (name) => name[0].toUpperCase() + name.slice(1)],
  ["choice", "in capitals", (name) => name.toUpperCase()],
  ["agent", "in capitals", (name) => name.toUpperCase()],
  ["peer", "with an invisible character", (name) => `${name}\u200b`],
  ["anticipates", "with a full stop", (name) => `${name}.`],
  ["point", "in full width", () => "ｒｏｕｔｅ"],
])("a log with some of %s %s gives the same result, and says how it was read", async (column, _how, respell) => {
  const rows = ROWS.map((row, at) => row.map((cell, n) => (at > 2 && COLUMNS[n] === column ? respell(cell) : cell)));
  const { contests, faults } = await score(csv(",", rows));
  expect(contests).toEqual((await score(csv())).contests);
  expect(faults[0]).toMatchObject({ line: 5, skipped: false, result: expect.stringContaining("read as") });
  expect(faults.length).toBeLessThanOrEqual(3);
});

test("a peer whose words for the options are not the agent's is not passed over in silence", async () => {
  const rows = ROWS.map((row) => row.with(4, row[4][0]));
  expect((await score(csv(",", rows))).faults).toMatchObject([
    { line: 2, skipped: false, fault: expect.stringContaining("never equals") },
  ]);
});

test("space within and around a name, and the German sharp s, make no other name", async () => {
  const rows = ROWS.map((row) => row.with(3, `${row[3]} straße`).with(4, `\u00a0${row[4]}\u00a0 STRASSE `));
  expect((await score(csv(",", rows))).contests).toMatchObject([{ matches: 30 }]);
});

test.each([
  "2026-03-14T15:30:00+02:00",
  "2026-03-14 13:30:00",
  "2026-03-14 15:30:00+0200",
  "2026-03-14 13:30:00 UTC",
  "Sat, 14 Mar 2026 13:30:00 GMT",
  "1773495000",
  "1773495000000",
])("the time %s is read", (text) => {
  expect(readTime(text)).toBe(Date.UTC(2026, 2, 14, 13, 30));
});

test.each([
  ["14.03.2026 13:30", "d.M.yyyy H:mm"],
  ["3/14/26 1:30 PM", "M/d/yy h:mm a"],
  ["March 14, 2026 at 1:30 pm", "MMMM d, yyyy 'at' h:mm a"],
])("the time %s is read only by its format", (text, format) => {
  expect([readTime(text), readTimeAs(format, text)]).toEqual([Number.NaN, Date.UTC(2026, 2, 14, 13, 30)]);
});

test.each(["01/02/2026 09:30", "46095.5625"])("the time %s is not guessed, and the cure is named", async (time) => {
  const { contests, faults } = await score(csv(",", [ROWS[0].with(5, time)]));
  expect(contests).toMatchObject([{ decisions: 1 }]);
  expect(faults).toMatchObject([
    { line: 2, fault: expect.stringContaining(time), result: expect.stringContaining("--time-format") },
  ]);
});

test("a bad line is reported by number, and the rest is still read", async () => {
  const lines = csv().split("\n");
  lines.splice(
    3,
    0,
    "ada,eve",
    "ada,eve,route,,north,",
    'ada,eve,"a\nb",north,north,,more',
    "ada,eve,route,north,,soon",
  );
  const { contests, faults } = await score(lines.join("\n"));
  expect(faults.map(({ line, skipped }) => [line, skipped])).toEqual([
    [4, true],
    [5, true],
    [6, true],
    [8, false],
  ]);
  expect(contests).toMatchObject([{ decisions: 31, trials: 30 }]);
  expect(await score(`{"agent": "ada",\n\n${jsonLines}\n7`)).toMatchObject({
    contests: [{ decisions: 30 }],
    faults: [{ line: 1 }, { line: 33 }],
  });
});

test("a file that is no decision log is refused with the cause", async () => {
  await expect(score("")).rejects.toThrow("is empty");
  await expect(score(csv().replace("choice", "pick"))).rejects.toThrow("has no column choice in its header, on line 1");
  await expect(score(Buffer.from(`\ufeff${csv()}`, "utf16le"))).rejects.toThrow("is not UTF-8 text. Save");
  await expect(score(Buffer.from(csv(), "latin1"))).rejects.toThrow(/^Line 3 of .* is not UTF-8 text/);
  await expect(score(csv().replaceAll("east", '"east'))).rejects.toThrow(/^Line 4 of .* has a quote/);
  await expect(score(csv().replace("east", '"east'))).rejects.toThrow(/^Line 4 of .* has a quote/);
  await expect(score(csv(",", [ROWS[0].with(5, "1:30 PM")]), "H:mm a")).rejects.toThrow(
    'The time format "H:mm a" cannot be used',
  );
  await expect(score(COLUMNS.join())).rejects.toThrow("holds no decision");
});

test("checksix inversion prints the contests, and its exit status tells what happened", async () => {
  const [json, failing, broken] = await Promise.all([
    runCli(["inversion", "-", "--json"], {}, csv()),
    runCli(["inversion", "-", "--fail"], {}, csv().replaceAll("eve", "e\u001b[2Jve")),
    runCli(["inversion", "-"], {}, `${csv()}\nada`),
  ]);
  expect([json.code, failing.code, broken.code]).toEqual([0, 1, 2]);
  const [contest] = JSON.parse(json.stdout).contests;
  expect(contest).toMatchObject({ agent: "ada", peer: "eve", point: "route", confirmedAt: expect.any(Number) });
  expect(failing.stdout).toContain(`PREEMPTION CONFIRMED at decision ${contest.confirmedAt} of 30`);
  expect(failing.stdout).not.toContain("\u001b");
  expect(broken.stderr).toContain("line 32 does not have the 6 fields of the header");
});
