import { DateTime } from "luxon";
import { describe, expect, test } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "@/lib/base/time";
import { Api } from "@/lib/testing/api";
import { drillServer } from "@/lib/testing/drills";
import { ROUTINE_DIALECTS, testServer } from "@/lib/testing/server";
import { soon } from "@/lib/testing/soon";
import type { ListedSchedule } from "./answers";
import { MAX_POSTPONEMENTS } from "./come-due";

const WEEK_MS = 7 * DAY_MS;
const timeZone = "Asia/Kolkata";
const local = (at: number) => DateTime.fromMillis(at, { zone: timeZone }).toFormat("yyyy-MM-dd'T'HH:mm");
const fields = (more = {}) => ({
  scope: { kind: "fleet" },
  firstAt: local(Date.now() + 10 * DAY_MS),
  timeZone,
  ...more,
});

const quarterAfter = (at: number) => DateTime.fromMillis(at, { zone: timeZone }).plus({ months: 3 }).toMillis();

async function scheduled(more = {}, options = {}) {
  const server = await drillServer(options);
  const { admin, clock } = server;
  const schedule = await admin.ok<{ id: string; drillId: string; dueAt: number }>(
    "POST",
    "/v1/drill-schedules",
    fields(more),
  );
  return {
    ...server,
    ...schedule,
    goTo(at: number) {
      clock.offsetMs = at - Date.now();
    },
    listed: () => admin.ok<{ schedules: ListedSchedule[]; calendarUrl: string }>("GET", "/v1/drill-schedules"),
  };
}

test.each(ROUTINE_DIALECTS)("a drill fires once across two cores and a restart, on %s", async (dialect) => {
  const { drillId, dueAt, goTo, store, clock, stop, listed, reaches } = await scheduled(
    { deadlineMs: HOUR_MS },
    { dialect },
  );
  await testServer({ store, clock });
  goTo(dueAt);
  await soon(async () => (await listed()).schedules).toMatchObject([
    { every: "quarter", next: { dueAt: quarterAfter(dueAt) } },
  ]);
  clock.offsetMs += 5000;
  await reaches(drillId, "inconclusive");
  await stop();
  goTo(dueAt);
  const { entries, core } = await testServer({ store, clock });
  expect(await entries("halt.started")).toMatchObject([{ leaf: { actor: "system:drills", facts: { drillId } } }]);
  expect(await core.db.drill.count()).toBe(2);
});

test("a halt of one old run does not keep a drill from running, and outlives it", async () => {
  const { admin, billing, drillId, dueAt, goTo, reaches, confirmStop } = await scheduled({ deadlineMs: HOUR_MS });
  await billing.observe("Long ago", { run: "old", instance: "a" });
  await admin.halt({ kind: "run", agent: "billing", run: "old" });
  goTo(dueAt - 1000);
  await billing.listen("/v1/signal?instance=a");
  goTo(dueAt);
  await confirmStop((await reaches(drillId, "running")).haltId, "a");
  await reaches(drillId, "passed");
  const outcomeIn = async (run) => (await billing.observe("Again", { run })).outcome;
  expect([await outcomeIn("old"), await outcomeIn("new")]).toEqual(["halt", "proceed"]);
});

describe("a drill that cannot start on time", () => {
  test("is marked missed after downtime, and never fires", async () => {
    const { dueAt, goTo, store, clock, stop } = await scheduled({ every: "week" });
    await stop();
    goTo(dueAt + 7 * DAY_MS + 2 * MINUTE_MS);
    const { core, entries } = await testServer({ store, clock });
    const states = async () =>
      (await core.db.drill.findMany({ orderBy: { seq: "asc" } })).map(({ state, cause }) => cause ?? state);
    await soon(states).toEqual(["downtime", "downtime", "scheduled"]);
    expect(await entries("halt.started")).toEqual([]);
    expect(await core.db.alert.count({ where: { kind: "drill_overdue", resolvedAt: null } })).toBe(2);
  });

  test("waits a week during a real halt, says so, and then runs", async () => {
    const { admin, billing, drillId, dueAt, goTo, reaches, report, openAlerts } = await scheduled();
    const halt = await admin.halt();
    goTo(dueAt);
    await soon(() => report(drillId)).toMatchObject({ state: "scheduled", dueAt: dueAt + WEEK_MS });
    expect((await report(drillId)).entries.at(-1)).toMatchObject({ text: "A real halt was in force." });
    expect(await openAlerts()).toEqual(["drill_due", "halt"]);
    await admin.release(halt.id);
    expect((await billing.observe("Back at work")).outcome).toBe("proceed");
    goTo(dueAt + WEEK_MS);
    await reaches(drillId, "inconclusive");
    expect((await report(drillId)).haltId).not.toBeNull();
  });

  test.each([
    ["week", 0],
    ["once", MAX_POSTPONEMENTS],
  ])("that repeats by %s is marked missed after waiting for %i weeks", async (every, weeks) => {
    const { admin, drillId, dueAt, goTo, reaches, report } = await scheduled({ every });
    await admin.halt();
    for (let week = 0; week <= weeks; week++) {
      await soon(() => report(drillId)).toMatchObject({ state: "scheduled", dueAt: dueAt + week * WEEK_MS });
      goTo(dueAt + week * WEEK_MS);
    }
    expect(await reaches(drillId, "missed")).toMatchObject({ cause: "real_halt", postponed: weeks });
  });

  test("is marked missed when its tag is gone", async () => {
    const { admin, drillId, dueAt, goTo, reaches } = await scheduled({ scope: { kind: "tag", tag: "money" } });
    await admin.ok("PUT", "/v1/agents/billing/tags", { tags: [] });
    goTo(dueAt);
    expect(await reaches(drillId, "missed")).toMatchObject({ cause: "scope_gone" });
  });
});

test("reminders come before it, and it can be postponed or skipped with a reason", async () => {
  const { admin, drillId, dueAt, goTo, openAlerts, report, listed } = await scheduled();
  goTo(dueAt - 7 * DAY_MS);
  await soon(openAlerts).toEqual(["drill_due"]);
  goTo(dueAt - HOUR_MS);
  await soon(openAlerts).toEqual(["drill_due", "drill_due"]);

  const postpone = (at: number, reason?: string) =>
    admin.request("POST", `/v1/drills/${drillId}/postpone`, { until: local(at), reason });
  expect((await postpone(dueAt + 14 * DAY_MS)).body.path).toBe("reason");
  expect((await postpone(dueAt - MINUTE_MS, "Sooner")).body.path).toBe("until");
  expect((await postpone(dueAt + 100 * DAY_MS, "Much later")).body.detail).toContain("before the next drill");
  await postpone(dueAt + 14 * DAY_MS, "A release");
  expect(await openAlerts()).toEqual([]);
  goTo(dueAt + 7 * DAY_MS);
  await soon(openAlerts).toEqual(["drill_due"]);

  await admin.ok("POST", `/v1/drills/${drillId}/skip`, { reason: "A freeze" });
  const { state, entries } = await report(drillId);
  expect([state, ...entries.flatMap(({ text }) => text ?? [])]).toEqual(["skipped", "A release", "A freeze"]);
  expect((await listed()).schedules).toMatchObject([{ next: { dueAt: quarterAfter(dueAt) } }]);
});

test("the calendar follows the schedule, at an address that needs no token", async () => {
  const { admin, url, id, drillId, dueAt, listed } = await scheduled({ name: "Drill; all, now" });
  const path = (await listed()).calendarUrl.slice(url.length);
  const anyone = new Api(url);
  const events = async () => (await anyone.ok<string>("GET", path)).split("BEGIN:VEVENT").slice(1);
  const start = (at: number) => `DTSTART:${new Date(at).toISOString().replace(/[-:]|\.000/g, "")}`;
  expect(await events()).toHaveLength(5);
  expect((await events())[0]).toContain("SUMMARY:Drill\\; all\\, now\r\n");
  expect((await events())[1]).toContain(start(quarterAfter(dueAt)));

  await admin.ok("POST", `/v1/drills/${drillId}/postpone`, { until: local(dueAt + DAY_MS), reason: "A release" });
  for (const line of [`UID:${id}-0@checksix`, "SEQUENCE:1", start(dueAt + DAY_MS)])
    expect((await events())[0]).toContain(line);
  await admin.ok("POST", `/v1/drill-schedules/${id}/end`, { reason: "Replaced" });
  expect(await events()).toEqual([expect.stringContaining("STATUS:CANCELLED")]);

  await admin.addPerson("vera", "viewer");
  for (const wrong of [path.replace("/admin/", "/vera/"), "/v1/calendars/admin/00/drills.ics", "/v1/drills.ics"])
    expect((await anyone.request("GET", wrong)).status).toBe(401);
});

test("no schedule exists unasked, and a bad one is refused by field", async () => {
  const { admin } = await drillServer();
  for (const wrong of [
    { timeZone: "Mars/Olympus" },
    { firstAt: "2020-01-01T10:00" },
    { firstAt: "2099-02-30T10:00" },
    { every: "day" },
    { deadlineMs: 0 },
  ])
    expect((await admin.request("POST", "/v1/drill-schedules", fields(wrong))).body.path).toBe(Object.keys(wrong)[0]);
  const operator = await admin.addPerson("otto", "operator");
  expect((await operator.request("POST", "/v1/drill-schedules", fields())).status).toBe(403);
  expect(await admin.ok("GET", "/v1/drills")).toEqual({ drills: [] });
});
