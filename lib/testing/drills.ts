import { drillReportSchema } from "@/lib/features/kill-switch/drills/answers";
import { type TestServerOptions, testServer } from "./server";
import { soon } from "./soon";

/** A core with the agent `billing`, and what tests of drills do with it. */
export async function drillServer(options?: TestServerOptions) {
  const server = await testServer(options);
  const { admin, core } = server;
  const billing = await admin.addAgent("billing", undefined, ["money"]);
  const report = async (id: string) => drillReportSchema.parse(await admin.ok("GET", `/v1/drills/${id}`));
  return {
    ...server,
    billing,
    report,
    start: (fields = {}) =>
      admin.ok("POST", "/v1/drills", {
        scope: { kind: "fleet" },
        deadlineMs: 60_000,
        ...fields,
      }),
    async reaches(id: string, state: string) {
      await soon(async () => (await report(id)).state).toBe(state);
      return report(id);
    },
    confirmStop: (haltId: string | null, instance: string) =>
      billing.ok("POST", `/v1/halts/${haltId}/ack`, { instance, state: "stopped" }),
    openAlerts: async () =>
      (await core.db.alert.findMany({ where: { resolvedAt: null } })).map(({ kind }) => kind).sort(),
  };
}
