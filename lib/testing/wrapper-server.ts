import { expect, onTestFinished } from "vitest";
import { CLI_PATH, startNode } from "./processes";
import { testServer } from "./server";
import { pidsIn } from "./wrapped";

/** A core with the agent `billing`, and a way to run programs as that agent. */
export async function wrapperServer(policy?: object) {
  const server = await testServer();
  const { admin } = server;
  const { key } = await admin.addAgent("billing", policy, ["money"]);
  const env = { CHECKSIX_URL: server.url, CHECKSIX_KEY: key };
  const receipt = (id: string) => admin.call("GET /v1/halts/{id}", { params: { id } });
  return {
    ...server,
    env,
    receipt,
    shows: (id: string, line: object) => expect.poll(async () => (await receipt(id)).instances).toMatchObject([line]),
    drill: () => admin.ok("POST", "/v1/drills", { scope: { kind: "fleet" }, deadlineMs: 60_000 }),
    run(options: string[], command: string[], more: Record<string, string> = {}, input?: string) {
      const running = startNode([CLI_PATH, "run", ...options, "--", ...command], { ...env, ...more }, input);
      onTestFinished(() => void running.child.kill("SIGKILL"));
      const pids = () => pidsIn(running.output.stdout);
      return {
        ...running,
        prints: (text: string) => expect.poll(() => running.output.stdout + running.output.stderr).toContain(text),
        async pids(count: number) {
          await expect.poll(pids).toHaveLength(count);
          return pids();
        },
      };
    },
  };
}
