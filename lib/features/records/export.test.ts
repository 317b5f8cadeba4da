import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { canonicalJson } from "@/lib/base/json";
import { DAY_MS, MINUTE_MS, toIso } from "@/lib/base/time";
import { verifyExport } from "@/lib/ledger/export";
import { Frontier, hashLeaf } from "@/lib/ledger/merkle";
import { MAX_PAGE_BYTES } from "@/lib/ledger/pages";
import { newSigningKey, parseSigningKey } from "@/lib/ledger/signed-note";
import { runCli } from "@/lib/testing/processes";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { downloadLedger } from "./download";
import { eraseExpired } from "./erasure/retention";
import { verifyPeriod } from "./period";
import { scanLedger } from "./search";

const split = (text) => text.trimEnd().split("\n");
const verify = ([first, ...rest], options?) => verifyPeriod(first, rest, options);
const edit = (line, change) => JSON.stringify(change(JSON.parse(line)));

async function collect(parts) {
  const all = [];
  for await (const part of parts) all.push(part);
  return all;
}

/** Too short for the instance to be retired, which would add an entry. */
const TICK_MS = 3 * MINUTE_MS;

/** A step every tick, each in a run of its own. */
async function ticking(dialect, ticks) {
  const server = await testServer({ dialect });
  const { admin, clock, url } = server;
  const [ada, start] = [await admin.addAgent("ada"), Date.now()];
  const seqs = [];
  for (let tick = 1; tick <= ticks; tick++) {
    clock.offsetMs = tick * TICK_MS;
    seqs[tick] = (await ada.observe(`Note ${tick}`, { run: `run-${tick}` })).seq;
  }
  const at = (tick) => start + tick * TICK_MS;
  const between = (from, to) => `from=${toIso(at(from - 0.5))}&to=${toIso(at(to + 0.5))}`;
  const download = async (query) =>
    (await fetch(`${url}/v1/ledger/export?${query}`, { headers: { authorization: `Bearer ${admin.secret}` } })).text();
  const erase = (tick) => admin.ok("POST", `/v1/agents/ada/runs/run-${tick}/erase`, { reason: "Asked to" });
  return { ...server, seqs, at, between, download, erase };
}

describe.each(ROUTINE_DIALECTS)("on %s", (dialect) => {
  test("every period verifies, with exactly its own entries", async () => {
    const { between, download, seqs, at } = await ticking(dialect, 7);
    for (let from = 1; from <= 8; from++) {
      for (let to = from - 1; to <= 7; to++) {
        const lines = split(await download(between(from, to)));
        expect(lines.flatMap((line) => JSON.parse(line).seq ?? [])).toEqual(seqs.slice(from, to + 1));
        const { first, last } = await verify(lines);
        expect(last - first).toBe(to - from);
      }
    }
    expect(await verify(split(await download(`to=${toIso(at(2.5))}`)))).toMatchObject({ first: 1, last: seqs[2] });
    expect(await verify(split(await download(`to=${toIso(at(-1))}`)))).toMatchObject({ first: 1, last: 0 });
    expect(await verify(split(await download(`from=${toIso(at(2.5))}`)))).toMatchObject({ last: seqs[7] });
    expect(JSON.parse(await download(between(5, 2)))).toMatchObject({ status: 400, path: "from" });
  });

  test("content that was erased after a period, or while it was read, is explained, and no other", async () => {
    const { admin, core, clock, at, between, download, erase, seqs } = await ticking(dialect, 6);
    await erase(3);
    await erase(6);
    const lines = split(await download(between(2, 4)));
    expect(await verify(lines)).toMatchObject({ erased: 1 });
    const lost = (tick) => `Entry ${seqs[tick]} has lost its content`;
    await expect(verify(lines.slice(0, -1))).rejects.toThrow(lost(3));
    const blanked = edit(lines[2], (entry) => ({ ...entry, content: null, salt: null }));
    await expect(verify(lines.with(2, blanked))).rejects.toThrow(lost(4));
    const forged = edit(lines[3], (line) => ({ ...line, erasure: { ...line.erasure, runId: seqs[4] } }));
    await expect(verify([...lines.with(2, blanked), forged])).rejects.toThrow("its proof does not lead");

    const begun = await downloadLedger(core.db, core.settings, "jsonl", { from: at(1.5), to: at(4.5) });
    await admin.ok("PUT", "/v1/ledger/retention", { days: 1 });
    clock.offsetMs = 2 * DAY_MS;
    await eraseExpired(core);
    expect(await verify(split((await collect(begun)).join("")))).toMatchObject({ erased: 3 });
  });

  test("large entries are exported and searched a few at a time", async () => {
    const { core } = await testServer({ dialect });
    const text = "a".repeat(MAX_PAGE_BYTES / 3);
    await core.writer.write((tx) => {
      for (let count = 0; count < 7; count++)
        tx.append({ kind: "test.noted", actor: "system:test" }, { content: { text } });
    });
    for (const filter of [{}, { from: 0 }, { kind: "test" }]) {
      const parts = await collect(await downloadLedger(core.db, core.settings, "jsonl", filter));
      expect(Math.max(...parts.map(({ length }) => length))).toBeLessThan(MAX_PAGE_BYTES);
      expect(parts.join("").split(text)).toHaveLength(8);
    }
    const windows = await collect(scanLedger(core.db, { text: "aaaaaaaaaaaa" }));
    expect(windows.map(({ rows }) => rows.length)).toEqual([2, 2, 2, 1]);
  });
});

test("a period with an entry changed, removed or moved never verifies", async () => {
  const { between, download, seqs } = await ticking("sqlite", 12);
  const lines = split(await download(between(3, 9)));
  const changed = (line) =>
    edit(line, (entry) => {
      const leaf = { ...entry.leaf, outcome: "deny" };
      const own = hashLeaf(canonicalJson(leaf));
      const hashes = Buffer.concat([own, Buffer.from(entry.hashes, "base64").subarray(own.length)]);
      return { ...entry, leaf, hashes: hashes.toString("base64") };
    });
  const check = ([first, ...rest]) => (first.includes('"period"') ? verify : verifyExport)([first, ...rest]);
  await fc.assert(
    fc.asyncProperty(fc.nat(6), fc.nat(5), async (at, distance) => {
      const other = (at + 1 + distance) % lines.length;
      for (const bad of [
        lines.toSpliced(at, 1),
        lines.toSpliced(at, 0, lines[at]),
        lines.with(at, lines[other]).with(other, lines[at]),
        lines.with(at, lines[at].replace("Note", "Vote")),
        lines.with(at, changed(lines[at])),
      ]) {
        await expect(check(bad)).rejects.toMatchObject({ name: "LedgerFault" });
      }
    }),
    { seed: 15, numRuns: 40 },
  );

  // The honest proof of a shorter period, passed off as that of the whole.
  const { from, to } = JSON.parse(lines[0]).period;
  for (const [shorter, tick] of [
    [between(4, 9), 3],
    [between(3, 8), 9],
  ]) {
    const [first, ...rest] = split(await download(shorter));
    const widened = edit(first, (line) => ({ ...line, period: { ...line.period, from, to } }));
    await expect(verify([widened, ...rest])).rejects.toThrow(`Entry ${seqs[tick]} was removed`);
  }

  // A rewrite that computes every hash afresh.
  const entries = lines.map((line) => JSON.parse(line));
  const { peaks, before, first } = entries[0].period;
  const frontier = new Frontier(
    first - 2,
    peaks.map((peak) => Buffer.from(peak, "base64")),
  );
  frontier.append(canonicalJson(before));
  entries[2].leaf.outcome = "deny";
  for (const entry of entries) entry.hashes = frontier.append(canonicalJson(entry.leaf));
  await expect(verify(entries.map((entry) => JSON.stringify(entry)))).rejects.toThrow("was rewritten");
});

test("the command verifies a period, and says of an extract only that it has no proof", async () => {
  const { admin, at, between, download, store, erase } = await ticking("sqlite", 5);
  const save = (name, text) => {
    writeFileSync(join(store.dataFolder, name), text);
    return join(store.dataFolder, name);
  };
  const run = (...args) => runCli(["ledger", "verify", ...args], { CHECKSIX_DATA: join(store.dataFolder, "none") });
  const older = save("older", (await admin.ok("GET", "/v1/ledger/checkpoint")).checkpoint);
  await erase(5);
  const { checkpoint, verifierKey } = await admin.ok("GET", "/v1/ledger/checkpoint");
  const exported = await runCli(["ledger", "export", "--from", toIso(at(1.5)), "--to", toIso(at(3.5))], store.env);
  expect(exported.stdout).toBe(await download(between(2, 3)));
  const period = save("period.jsonl", exported.stdout);
  const extract = await download(`${between(2, 3)}&agent=ada`);

  const results = await Promise.all([
    run(period, "--key", verifierKey, "--checkpoint", save("latest", checkpoint)),
    run(period, "--key", parseSigningKey(newSigningKey("other")).verifierKey),
    run(period, "--checkpoint", older),
    run(save("extract.jsonl", extract)),
    run(save("changed.jsonl", extract.replace("Note 2", "Note 9"))),
    run(save("extract.csv", await download("format=csv"))),
  ]);
  expect(results.map(({ code, stdout, stderr }) => `${code} ${stdout}${stderr}`)).toEqual([
    expect.stringMatching(/^0 Verified 2 entries/),
    expect.stringMatching(/^1 .*not signed by the key/),
    expect.stringMatching(/^2 .*cannot be compared/),
    expect.stringMatching(/^2 .*extract: each of its 2 entries matches its own hash/),
    expect.stringMatching(/^1 .*has content that was changed/),
    expect.stringMatching(/^2 .*CSV/),
  ]);
});
