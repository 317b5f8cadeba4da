// A process that plays the core or the dashboard for one test after another. See warm-server.ts.
import { readSettings } from "@/lib/base/settings";

/** The whole process follows this clock, since better-auth takes no other. */
function clockAhead(RealDate, offsetMs) {
  const now = () => RealDate.now() + offsetMs;
  return new Proxy(RealDate, {
    construct: (_, parts, Kind) => Reflect.construct(RealDate, parts.length > 0 ? parts : [now()], Kind),
    get: (_, member) => (member === "now" ? now : RealDate[member]),
  });
}

let RealDate;
let close;

const COMMANDS = {
  async startCore(env, port, dashboardPort) {
    const { startServer } = await import("@/lib/server/start-server");
    const dashboard = { state: "running", isPrompt: true, port: async () => dashboardPort };
    const [settings, now] = [readSettings(env), () => Date.now()];
    const { url, stop } = await startServer({ settings, host: "127.0.0.1", port, dashboard, now });
    close = stop;
    return url;
  },
  async routes() {
    const { ROUTES } = await import("@/lib/http/routes/index");
    return ROUTES.map(({ method, path }) => ({ method, path }));
  },
  serveApp: async () => (await import("@/lib/server/dashboard-process/serve")).serveApp(),
  async openHost(env) {
    const db = await (await import("@/lib/server/dashboard-process/serve")).openHost(readSettings(env));
    close = () => db.$disconnect();
  },
  async close() {
    await close?.();
    close = undefined;
  },
  setClock(offsetMs) {
    RealDate ??= Date;
    globalThis.Date = offsetMs === 0 ? RealDate : clockAhead(RealDate, offsetMs);
  },
};

process.on("disconnect", () => process.exit());
process.on("message", async ({ id, command, args }) => {
  try {
    process.send({ id, value: await COMMANDS[command](...args) });
  } catch (error) {
    process.send({ id, error: error.stack });
  }
});
