import { spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { Api } from "@/lib/testing/api";
import { runCli, spawnServer } from "@/lib/testing/processes";
import { type Scripted, startUpstream } from "@/lib/testing/ways-in/upstream";

const RUN_TIMEOUT_MS = 120_000;

export interface Setup {
  way: "hooks" | "proxy";
  policy?: object;
  /** By their paths in the project, or in the home folder after `~/`. */
  files?: Record<string, string>;
  /** The model's replies to the requests that offer it tools. */
  replies?: Scripted[];
  flags?: string[];
}

/** One server and one model for all the scenarios, which take turns. */
export async function startStage() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "checksix-claude-code-")));
  const env = { CHECKSIX_DATA: join(root, "data") };
  const token = /c6\w+_\S+/.exec((await runCli(["token", "create", "admin", "--role", "admin"], env)).stdout)?.[0];
  const server = await spawnServer(env);
  const admin = new Api(server.url, token);
  let replies: Scripted[] = [];
  const model = await startUpstream(
    ({ body }) => (body.includes('"input_schema"') && replies.shift()) || { text: "Done." },
  );
  await model.attach(admin);
  let count = 0;

  /** A new agent, project and home. */
  async function open({ way, policy, files = {}, flags = [], ...setup }: Setup) {
    const agent = await admin.addAgent(`coder-${++count}`, policy);
    const [project, home] = [join(root, agent.name, "project"), join(root, agent.name, "home")];
    for (const folder of [project, home]) mkdirSync(folder, { recursive: true });
    for (const [name, content] of Object.entries(files)) {
      const path = name.startsWith("~/") ? join(home, name.slice(2)) : join(project, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
    }
    replies = [...(setup.replies ?? [])];
    model.received.length = 0;
    const settings =
      way === "hooks" ? (await runCli(["hooks", "settings", "--url", server.url, "--key", agent.key])).stdout : "{}";
    const only = {
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
      HOME: home,
      ANTHROPIC_BASE_URL: way === "hooks" ? model.url : `${server.url}/proxy/anthropic`,
      ANTHROPIC_API_KEY: way === "hooks" ? "none" : agent.key,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    };
    return {
      agent: agent.name,
      /** Resolves with all that Claude Code printed. */
      async prompt(prompt: string, ...more: string[]): Promise<string> {
        const args = ["-p", prompt, "--settings", settings, "--permission-mode", "default", ...flags, ...more];
        const { stdout, stderr } = spawn(
          process.env.CLAUDE_CODE_BINARY ?? "",
          [...args, "--allowedTools", "Bash,Read,Skill"],
          {
            cwd: project,
            env: only as unknown as NodeJS.ProcessEnv,
            stdio: ["ignore", "pipe", "pipe"],
            timeout: RUN_TIMEOUT_MS,
          },
        );
        return (await Promise.all([text(stdout), text(stderr)])).join("");
      },
      has: (file: string) => existsSync(join(project, file)),
      modelRead: (words: string) => model.received.some(({ body }) => body.includes(words)),
    };
  }

  async function close() {
    model.close();
    await server.stop();
    rmSync(root, { recursive: true, force: true });
  }
  return { admin, open, close };
}
