import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { PACKAGE_ROOT } from "@/lib/base/package-root";
import { PAGE_SIZE } from "@/lib/base/paging";
import { DAY_MS } from "@/lib/base/time";
import { dbSeenBy } from "@/lib/features/fleet/teams/seen-by";
import { readReviewPage } from "@/lib/features/reviews/review-page";
import { listFindings } from "@/lib/features/runs/queries";
import { DIALECTS, testServer } from "@/lib/testing/server";
import { listRuns } from "./run-list";
import { readTimeline } from "./timeline";

const TRACE = JSON.parse(readFileSync(join(PACKAGE_ROOT, "lib/offline/audit/fixtures/otel-genai.json"), "utf8"));

const POLICY = {
  tools: { search: {}, refund: { approval: "person" }, purge: {} },
  checks: { "allow-list": "flag" },
  rules: [{ name: "never", tools: ["purge"], require: "false", action: "halt" }],
};

describe.each(DIALECTS)("on %s", (dialect) => {
  test("a run is listed as it stands now, and the halt filters find all that is halted", async () => {
    const { admin, core } = await testServer({ dialect });
    const [ada, bob] = [await admin.addAgent("ada", POLICY), await admin.addAgent("bob")];
    await admin.ok("PUT", "/v1/agents/bob/tags", { tags: ["blue"] });
    const halt = (scope) => admin.ok("POST", "/v1/halts", { scope, reason: "A test" });
    const names = async (filter, db = core.db) => (await listRuns(db, filter)).rows.map(({ name }) => name);
    const handOver = async (run) => {
      const { parentToken } = await ada.ok("POST", `/v1/runs/${run}/parent-token`, {});
      await bob.decide("search", { run: `under-${run}`, parentToken });
    };
    for (const run of ["free", "purging"]) {
      await ada.decide("search", { run });
      await handOver(run);
    }
    await ada.decide("purge", { run: "purging" });
    await ada.decide("email", { run: "switched" });
    await handOver("switched");
    const switched = await halt({ kind: "run", agent: "ada", run: "switched" });
    const approved = await ada.decide("refund", { run: "approved" });
    await admin.ok("POST", `/v1/reviews/${approved.review}/decision`, { decision: "approve" });
    const waiting = await ada.decide("refund", { run: "waiting" });

    expect((await listRuns(core.db, { agent: "ada" })).rows).toMatchObject([
      { name: "waiting", state: "held", waitsOn: waiting.review },
      { name: "approved", state: "open", waitsOn: undefined, latestHold: { state: "approved" } },
      { name: "switched", state: "halted", halt: { id: switched.id } },
      { name: "purging", state: "halted", halt: undefined, haltedByCheck: { reason: "decision_rejected" } },
      { name: "free", state: "open" },
    ]);
    const halted = ["under-switched", "switched", "under-purging", "purging"];
    expect([await names({ state: "halted" }), await names({ outcome: "halt" })]).toEqual([halted, halted]);
    expect(await names({ state: "halted", outcome: "flag" })).toEqual(["switched"]);
    expect(await names({ state: "halted", id: "under-p" })).toEqual(["under-purging"]);
    expect([await names({ state: "halted-by-check" }), await names({ state: "held" })]).toEqual([
      ["purging"],
      ["waiting"],
    ]);

    // Another team's halt counts, and its runs and reasons stay unnamed.
    const ofAda = await halt({ kind: "agent", agent: "ada" });
    const blue = await dbSeenBy(core.db, { tags: ["blue"], readsContent: true });
    expect(await names({ state: "halted" }, blue)).toEqual(["under-switched", "under-purging", "under-free"]);
    expect(JSON.stringify(await listRuns(blue, {}))).not.toMatch(/"ada"|decision_rejected/);
    expect((await listRuns(core.db, { id: "under-p" })).rows[0].haltedByCheck.reason).toBe("decision_rejected");

    for (const { id } of [switched, ofAda]) await admin.ok("POST", `/v1/halts/${id}/release`, { reason: "Over" });
    await admin.ok("PUT", "/v1/agents/bob/policy", { mode: "watch" });
    expect(await names({ state: "halted" })).toEqual(["purging"]);

    await Promise.all(Array.from({ length: PAGE_SIZE }, (_, n) => bob.observe("Hello", { run: `more-${n}` })));
    await halt({ kind: "fleet" });
    const first = await listRuns(core.db, { state: "halted" });
    expect([first.rows.length, (await names({ state: "halted", before: first.next })).length]).toEqual([PAGE_SIZE, 8]);

    // The fleet's halt covers a traced run too, and cannot stop it.
    await (await admin.addAgent("tracer")).ok("POST", "/v1/traces", TRACE);
    expect((await admin.ok("GET", "/v1/runs?agent=tracer")).runs).toMatchObject([{ state: "open" }]);
    expect((await listRuns(core.db, { agent: "tracer" })).rows).toMatchObject([
      { isTraced: true, halt: { isDrill: false } },
    ]);
    for (const filter of [{ state: "halted" }, { outcome: "halt" }])
      expect(await names({ agent: "tracer", ...filter })).toEqual([]);
  });

  test("steps and findings lead to their reviews, and a grouped flag to its runs", async () => {
    const { admin, core } = await testServer({ dialect });
    const ada = await admin.addAgent("ada", POLICY);
    const [flagged, repeat] = [await ada.decide("email"), await ada.decide("email", { run: "other" })];
    const [held, behind] = [await ada.decide("refund"), await ada.decide("search")];
    expect((await readTimeline(core.db, { id: flagged.seq })).reviews).toMatchObject({
      [flagged.seq]: [{ id: flagged.review, isOpen: true }],
      [held.seq]: [{ id: held.review, isHold: true }],
      [behind.seq]: [{ id: held.review }],
    });
    const found = async (filter, now = core.now()) =>
      (await listFindings(core.db, filter, now)).rows.map(({ seq, reviews }) => [seq, ...reviews.map(({ id }) => id)]);
    expect(await found({ action: "stopped", range: "24h" })).toEqual([[held.seq, held.review]]);
    expect(await found({ action: "stopped", range: "24h" }, core.now() + 2 * DAY_MS)).toEqual([]);
    expect(await found({ check: "allow-list" })).toEqual([repeat, flagged].map(({ seq }) => [seq, flagged.review]));
    const page = await readReviewPage(core.db, { id: flagged.review }, { now: core.now(), person: { name: "admin" } });
    expect(page.latestRuns).toMatchObject([
      { name: "other", seq: repeat.seq, count: 1 },
      { name: "run", seq: flagged.seq, count: 1 },
    ]);
  });
});
