// A core in a process of its own, which says how much processor time it has used, its threads included.
import { readSettings } from "@/lib/base/settings";
import { createToken } from "@/lib/features/fleet/people/create-token";
import { startServer } from "@/lib/server/start-server";

export type Order = "time" | "forget" | "stop";

const settings = readSettings(process.env);
const { core, url, stop } = await startServer({ settings, host: "127.0.0.1", port: 0, dashboard: false });

process.on("message", async (order: Order) => {
  // A write that fails discards every cache.
  if (order === "forget") await core.writer.write(() => Promise.reject(new Error("Forget."))).catch(() => {});
  const { user, system } = process.cpuUsage();
  if (order === "stop") process.disconnect();
  else process.send?.((user + system) / 1000);
});
process.on("disconnect", () => stop().finally(() => process.exit()));
process.send?.({ url, ...(await createToken(core, "local:bench", { name: "admin", role: "admin" })) });
