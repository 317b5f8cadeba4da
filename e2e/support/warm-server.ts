// Loading the code of a core and of Next.js costs more than most tests do. So each worker keeps those two processes,
// and starts a new core in them, on a new store and port, for each test.
import { fork } from "node:child_process";
import { once } from "node:events";

export const WARM_FOLDER = "node_modules/.cache/checksix-e2e";

function startWarmProcess() {
  const env = { ...process.env, NEXT_TELEMETRY_DISABLED: "1" };
  const child = fork(`${WARM_FOLDER}/warm-process.mjs`, {
    env,
    execArgv: [],
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  const output = { stderr: "" };
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text));
  const exited = once(child, "close").then(() => ({ error: `The process has exited. ${output.stderr}` }));
  child.on("message", (answer) => child.emit(`answer ${answer.id}`, answer));
  let count = 0;
  return {
    output,
    async ask(command: string, ...args: unknown[]) {
      const id = ++count;
      if (child.connected) child.send({ id, command, args });
      const { value, error } = await Promise.race([once(child, `answer ${id}`).then(([answer]) => answer), exited]);
      if (error) throw new Error(error);
      return value;
    },
    end: () => child.kill("SIGKILL"),
  };
}

/** Nothing starts before a test needs it. */
export function warmServer() {
  let processes: ReturnType<typeof startWarmProcess>[] = [];
  let dashboardPort: Promise<number>;
  const askBoth = (command: string, ...args: unknown[]) =>
    Promise.all(processes.map((each) => each.ask(command, ...args)));
  return {
    async start(env: Record<string, string>, port = 0) {
      if (processes.length === 0) processes = [startWarmProcess(), startWarmProcess()];
      const [core, dashboard] = processes;
      dashboardPort ??= dashboard.ask("serveApp");
      core.output.stderr = "";
      const url = await core.ask("startCore", env, port, await dashboardPort);
      await dashboard.ask("openHost", { ...env, CHECKSIX_URL: url });
      return {
        url,
        port: Number(new URL(url).port),
        output: core.output,
        /** It fails if either process has died. */
        async stop(signal?: NodeJS.Signals) {
          if (signal) throw new Error("A test that kills its server needs the tag @own-processes.");
          await askBoth("close");
        },
      };
    },
    routes: () => processes[0].ask("routes"),
    setClock: (offsetMs: number) => askBoth("setClock", offsetMs),
    end() {
      for (const each of processes) each.end();
    },
  };
}
