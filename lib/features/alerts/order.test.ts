import { describe, expect, onTestFinished, test } from "vitest";
import { startReceiver } from "@/lib/testing/receiver";
import { ROUTINE_DIALECTS, type TestServerOptions, testServer } from "@/lib/testing/server";
import { soon } from "@/lib/testing/soon";
import { STORM_UPDATE_MS } from "./page";
import { raiseAlert } from "./raise";

const agent = (name: string) => ({ kind: "agent", agent: name });
const FLEET = { kind: "fleet" };

/** The summary in each message but those that resolve a page. */
const SUMMARY_AT = {
  slack: ({ text, blocks }) => !text.startsWith("Resolved") && blocks[1].text.text,
  pagerduty: ({ payload }) => payload?.summary,
  webhook: ({ type, data }) => type !== "alert.resolved" && data.summary,
};

async function setUp(options?: TestServerOptions) {
  const server = await testServer({ env: { CHECKSIX_LOG_LEVEL: "silent" }, ...options });
  const [{ admin, core }, receiver] = [server, await startReceiver()];
  onTestFinished(receiver.close);
  for (const type of Object.keys(SUMMARY_AT)) {
    const key = type === "pagerduty" && { routingKey: "R0123456789ABCDEF0123456789ABCDE" };
    await admin.ok("POST", "/v1/destinations", { type, name: type, url: `${receiver.url}/${type}`, ...key });
  }
  for (const name of ["ada", "bo", "cy"]) await admin.addAgent(name, undefined, [`team-${name}`]);
  const routed = () => soon(() => core.db.alert.count({ where: { pending: true } })).toBe(0);
  return {
    ...server,
    receiver,
    routed,
    release: (id: string, reason: string) => admin.ok("POST", `/v1/halts/${id}/release`, { reason }),
    /** The reasons that each destination has been told, in order, once all that is due has been sent. */
    async told() {
      await routed();
      await soon(() => core.db.page.count({ where: { dueAt: { lte: core.now() } } })).toBe(0);
      await soon(() => core.db.delivery.count({ where: { state: "waiting" } })).toBe(0);
      const reasonsAt = ([type, summaryOf]) => [
        type,
        receiver
          .bodiesAt(`/${type}`)
          .flatMap((body) => summaryOf(body) || [])
          .map((summary) => summary.split(": ").at(-1)),
      ];
      return Object.fromEntries(Object.entries(SUMMARY_AT).map(reasonsAt));
    },
  };
}

/** PagerDuty is not told of releases. */
const everywhere = (...reasons: string[]) => ({
  slack: reasons,
  webhook: reasons,
  pagerduty: reasons.filter((reason) => !reason.startsWith("released")),
});

describe.each(ROUTINE_DIALECTS)("on %s", (dialect) => {
  test("the halt of an agent, then the fleet, then a tag: each is told at once, in order, and pages anew", async () => {
    const { admin, told, receiver } = await setUp({ dialect });
    await admin.halt(agent("ada"), "ada");
    await admin.halt(FLEET, "fleet");
    await admin.halt({ kind: "tag", tag: "team-bo" }, "bo's team");
    await admin.halt({ kind: "tag", tag: "team-cy" }, "cy's team");
    expect(await told()).toEqual(everywhere("ada", "fleet", "bo's team", "cy's team"));
    expect(new Set(receiver.bodiesAt("/pagerduty").map(({ dedup_key }) => dedup_key)).size).toBe(4);
  });

  test("a halt that waits in a storm is told before a wider halt, and before its own release", async () => {
    const { admin, told, release, clock } = await setUp({ dialect });
    await admin.halt(agent("ada"), "ada");
    await told();
    const { id } = await admin.halt(agent("bo"), "bo");
    expect(await told()).toEqual(everywhere("ada"));
    await release(id, "released bo");
    expect(await told()).toEqual(everywhere("ada", "bo", "released bo"));
    await admin.halt(agent("cy"), "cy");
    await admin.halt(agent("bo"), "bo again");
    await admin.halt(FLEET, "fleet");
    const all = everywhere("ada", "bo", "released bo", "cy", "bo again", "fleet");
    await told();
    clock.offsetMs += STORM_UPDATE_MS;
    const { slack, webhook, pagerduty } = await told();
    expect([slack, webhook]).toEqual([all.slack, all.webhook]);
    expect(pagerduty).toEqual(["ada", "bo", "bo again", "fleet"]);
  });
});

test("the last word on a fleet that is halted and released in turn is never out of date", async () => {
  const { admin, told, release } = await setUp();
  const reasons: string[] = [];
  for (const round of [1, 2, 3]) {
    const { id } = await admin.halt(FLEET, `halt ${round}`);
    reasons.push(`halt ${round}`);
    expect((await told()).slack).toEqual(reasons);
    await release(id, `released ${round}`);
    reasons.push(`released ${round}`);
    expect(await told()).toEqual(everywhere(...reasons));
  }
});

test("a storm of halts, and then of their releases, is still a few messages", async () => {
  const { admin, told, release, clock } = await setUp();
  const ids: string[] = [];
  for (let count = 1; count <= 20; count++) ids.push((await admin.halt(agent("ada"), `halt ${count}`)).id);
  expect(await told()).toEqual(everywhere("halt 1"));
  for (const [index, id] of ids.entries()) await release(id, `released ${index + 1}`);
  await told();
  clock.offsetMs += STORM_UPDATE_MS;
  expect(await told()).toEqual(everywhere("halt 1", "halt 20", "released 1", "released 20"));
});

test("a release waits behind its halt's retry, and brings that retry forward", async () => {
  const { admin, told, release, receiver, core } = await setUp();
  receiver.answer = () => ({ status: 503 });
  const { id } = await admin.halt(FLEET, "fleet");
  await soon(() => core.db.delivery.count({ where: { result: "HTTP 503" } })).toBe(3);
  // As after many failures, when the next attempt is minutes away.
  const later = { dueAt: core.now() + 120_000, attempts: 9 };
  await core.writer.write(({ db }) => db.delivery.updateMany({ data: later }));
  receiver.answer = () => ({ status: 200 });
  await admin.halt(agent("ada"), "ada");
  await release(id, "released fleet");
  const { slack, pagerduty } = await told();
  expect([...new Set(slack)]).toEqual(["fleet", "ada", "released fleet"]);
  expect(slack.slice(-3)).toEqual(["fleet", "ada", "released fleet"]);
  expect(pagerduty.slice(-2)).toEqual(["fleet", "ada"]);
});

test("an alert of any kind that concerns more agents than its storm, or is graver, goes at once", async () => {
  const { core, told } = await setUp();
  const alerts = [
    ["one", "error", ["ada"]],
    ["another", "error", ["bo"]],
    ["two", "error", ["ada", "bo"]],
    ["graver", "critical", ["ada"]],
  ] as const;
  for (const [key, severity, agents] of alerts) {
    const alert = { key, severity, agents: [...agents], summary: key, path: "/" };
    await core.writer.write((tx) => raiseAlert(tx, { ...alert, kind: "consensus_bypassed" }));
  }
  expect(await told()).toEqual(everywhere("one", "another", "two", "graver"));
});
