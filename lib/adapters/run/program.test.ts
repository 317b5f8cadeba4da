import { spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { pidsIn, STUBBORN, STUBBORN_PROCESSES, stateOf } from "@/lib/testing/wrapped";
import { Family } from "./family";
import { processTable, psTable } from "./process-table";
import { Program } from "./program";

test("a family is its known and marked processes with their descendants, and never an older or a reused pid", () => {
  const row = (pid: number, parent: number, startedAt: number, state = "running") => ({
    pid,
    parent,
    startedAt,
    state,
  });
  const at = process.pid;
  const rows = [
    row(1, 0, 100),
    row(at, 1, 100),
    ...Object.values({
      reaper: row(at + 1, at, 101),
      command: row(at + 2, at + 1, 102),
      zombie: row(at + 3, at + 2, 103, "dead"),
      markedOrphan: row(at + 4, 1, 104),
      itsChild: row(at + 5, at + 4, 105),
      markedButOlder: row(at + 6, 1, 99),
      reusedPid: row(at + 7, 1, 107),
      childOfReusedPid: row(at + 8, at + 7, 108),
      childOfAnEarlierOwnerOfThePid: row(at + 9, at + 4, 103),
      otherChildOfTheWrapper: row(at + 10, at, 110),
    }),
  ];
  const table = { all: () => rows, carries: (pid: number) => [1, at, at + 4, at + 6].includes(pid) };
  const family = new Family(table, {
    mark: "M=1",
    since: 100,
    known: { [at + 1]: 101, [at + 7]: 106 },
    reaper: at + 1,
  });
  expect(family.members().map(({ pid }) => pid - at)).toEqual([2, 4, 5]);
});

test.each([
  ["the system's own table", processTable()],
  ["ps", psTable],
])("with no reaper, orphans are found by their mark in %s, and the ending claims no more", async (_, table) => {
  const folder = mkdtempSync(join(tmpdir(), "checksix-program-"));
  const log = join(folder, "pids");
  writeFileSync(log, "");
  const bystander = spawn("sleep", ["120"]);
  const program = new Program(["sh", "-c", 'exec "$@" >> "$0"', log, ...STUBBORN], process.env, {
    table,
    reaps: false,
  });
  onTestFinished(async () => {
    bystander.kill();
    await program.end(0);
    rmSync(folder, { recursive: true });
  });
  const states = () => pidsIn(readFileSync(log, "utf8")).map(stateOf);
  await expect.poll(states).toEqual(Array(STUBBORN_PROCESSES).fill("running"));
  await expect.poll(() => program.freeze()).toBe(true);
  expect(states()).toEqual(Array(STUBBORN_PROCESSES).fill("frozen"));
  expect(await program.end(50)).toEqual({ ended: "killed", descendants: "found" });
  expect(states()).toEqual(Array(STUBBORN_PROCESSES).fill("gone"));
  expect(stateOf(bystander.pid)).toBe("running");
});
