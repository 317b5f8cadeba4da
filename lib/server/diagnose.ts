import { accessSync, constants, existsSync, statfsSync, statSync } from "node:fs";
import { join } from "node:path";
import { readSlackSettings } from "@/lib/adapters/slack/settings";
import { connect, embeddedDriverLoads } from "@/lib/base/db/connect";
import { causeOf } from "@/lib/base/db/errors";
import { readHead } from "@/lib/base/db/head";
import { isKnownAbsent, isShared, storeFile } from "@/lib/base/db/location";
import { countPendingMigrations } from "@/lib/base/db/migrate";
import type { Db } from "@/lib/base/db/types";
import { PACKAGE_ROOT, readManifest } from "@/lib/base/package-root";
import { codeOf, isProblem } from "@/lib/base/problem";
import { readSettings, type Settings } from "@/lib/base/settings";
import { healthSchema } from "@/lib/features/answers";
import { hasAdminSignIn } from "@/lib/features/fleet/people/invitations";
import { tokensOfTheDisabled } from "@/lib/features/fleet/people/made-tokens";
import { atLeast } from "@/lib/features/fleet/people/roles";
import { readSsoSettings } from "@/lib/features/fleet/people/sso/settings";
import { describeCheckpointWebhook } from "@/lib/features/records/checkpoint-webhook";
import { examineSecret, type Verdict } from "@/lib/features/records/secret/examine";
import { findSigner } from "@/lib/features/records/signing-key";
import { bearerClient } from "@/lib/http/client";
import { loadFrontierOfHead } from "@/lib/ledger/load-frontier";
import { secretPath } from "@/lib/ledger/secret-file";

const MIN_FREE_BYTES = 1024 ** 3;
const SERVER_WAIT_MS = 3000;

async function examine(subject: string, look: () => Verdict | Promise<Verdict>) {
  try {
    const [state, detail] = await look();
    return { subject, state, detail };
  } catch (error) {
    return { subject, state: "FAILED", detail: causeOf(error) };
  }
}

/** `engines` is a list such as `^20.19 || ^24`. */
export function nodeVerdict(version: string): Verdict {
  const { engines } = readManifest();
  const lines = engines.node.split(" || ").map((range) => range.slice(1));
  const [major, minor = 0] = version.split(".").map(Number);
  const supported = lines.some((line) => {
    const [lineMajor, leastMinor = 0] = line.split(".").map(Number);
    return major === lineMajor && minor >= leastMinor;
  });
  return supported
    ? ["ok", `v${version}`]
    : ["FAILED", `v${version} is not supported. Install the latest of one of these lines: ${lines.join(", ")}.`];
}

async function embeddedDriver(): Promise<Verdict> {
  if (await embeddedDriverLoads()) return ["ok", "Its driver loads."];
  return ["FAILED", "Its driver does not load. Run `npm rebuild better-sqlite3`, with install scripts allowed."];
}

function dataFolder({ dataFolder: folder }: Settings): Verdict {
  if (!existsSync(folder)) return ["note", `${folder} does not exist yet. The first start creates it.`];
  accessSync(folder, constants.W_OK);
  const { bavail, bsize } = statfsSync(folder);
  const free = `${((bavail * bsize) / 1024 ** 3).toFixed(1)} GiB free`;
  if (bavail * bsize < MIN_FREE_BYTES)
    return ["FAILED", `${folder} has only ${free}. When it is full, no agent can proceed.`];
  const open = [storeFile(folder), secretPath(folder)].find(
    (path) => existsSync(path) && process.platform !== "win32" && (statSync(path).mode & 0o077) !== 0,
  );
  return open ? ["FAILED", `Other accounts can read ${open}. Run chmod 600 on it.`] : ["ok", `${folder}, ${free}`];
}

async function schema(db: Db): Promise<Verdict> {
  const pending = await countPendingMigrations(db);
  if (pending > 0)
    return ["note", `${pending} migrations are pending. \`checksix migrate\` or the next start applies them.`];
  const head = await readHead(db);
  await loadFrontierOfHead(db, head);
  return ["ok", `${db.$traits.name}, up to date, ${head.size} entries. \`checksix ledger verify\` checks every one.`];
}

async function* inStore(db: Db, settings: Settings) {
  const store = await examine("store", () => schema(db));
  yield store;
  if (store.state !== "FAILED") yield examine("secret", () => examineSecret(db, settings, store.state === "ok"));
  if (store.state !== "ok") return;
  yield examine("admin", async () =>
    (await hasAdminSignIn(db))
      ? ["ok", "An admin can sign in."]
      : ["note", "No admin can sign in. Open the link that `serve` prints."],
  );
  yield examine("people", async () => {
    const names = (await tokensOfTheDisabled(db, Date.now())).map(({ name }) => name).join(", ");
    return names
      ? [
          "FAILED",
          `Disabled, but made tokens that still work: ${names}. Take those over or end them, on the People screen.`,
        ]
      : ["ok", "No token is left that should have ended with its maker."];
  });
  yield examine("checkpoints", async () => {
    const webhook = await describeCheckpointWebhook(db);
    if (!webhook)
      return [
        "note",
        "None is sent off this host, so a rewritten history would go unnoticed. Set that up on the Ledger screen.",
      ];
    return webhook.failure
      ? ["FAILED", `Not delivered to ${webhook.host}: ${webhook.failure}`]
      : ["ok", `Sent to ${webhook.host}.`];
  });
}

async function server({ serverUrl }: Settings): Promise<Verdict> {
  try {
    const response = await fetch(new URL("/healthz", serverUrl), { signal: AbortSignal.timeout(SERVER_WAIT_MS) });
    const { ready, parts } = healthSchema.parse(await response.json());
    const faults = Object.entries(parts).flatMap(([name, { state, detail }]) =>
      state === "failing" ? [`${name}: ${detail}`] : [],
    );
    if (!ready || faults.length > 0)
      return ["FAILED", `${serverUrl} ${ready ? "records steps" : "cannot record steps"}. ${faults.join(" ")}`];
    return ["ok", `${serverUrl} records steps.`];
  } catch (error) {
    const refused = error instanceof Error && codeOf(error.cause) === "ECONNREFUSED";
    return refused
      ? ["note", `Nothing is listening at ${serverUrl}.`]
      : ["FAILED", `${serverUrl} does not answer as Checksix does.`];
  }
}

/** The middle of an incident is a bad time to learn that a token has expired. */
async function token({ serverUrl }: Settings, secret: string): Promise<Verdict> {
  try {
    const { name, role } = await bearerClient(serverUrl, secret)("GET /v1/me");
    if (!role) return ["note", `It is the key of the agent ${name}, and cannot halt.`];
    if (!atLeast(role, "operator")) return ["note", `${name}, ${role}. It cannot halt.`];
    return ["ok", `${name}, ${role}. It can halt ${atLeast(role, "oncall") ? "and" : "but not"} resume.`];
  } catch (error) {
    if (isProblem(error) && error.status >= 500) return ["note", "Not checked, since the server did not answer."];
    throw error;
  }
}

/** Looks at an installation without changing it. */
export async function* diagnose() {
  yield examine("node", () => nodeVerdict(process.versions.node));
  const driver = await examine("sqlite", embeddedDriver);
  yield driver;
  yield examine("dashboard", () =>
    existsSync(join(PACKAGE_ROOT, ".next", "BUILD_ID"))
      ? ["ok", "Built."]
      : ["FAILED", "Not built. Run `npm run build`."],
  );
  const checked = await examine("settings", () => {
    const given = readSettings();
    readSsoSettings(given);
    readSlackSettings(given);
    return ["ok", `Valid. The signing key is ${findSigner(given)?.verifierKey ?? "made when it is first needed"}.`];
  });
  yield checked;
  if (checked.state !== "ok") return;
  const settings = readSettings();
  yield examine("data folder", () => dataFolder(settings));
  if (!isKnownAbsent(settings) && (isShared(settings) || driver.state === "ok")) {
    const db = await connect(settings, "read").catch(causeOf);
    if (typeof db === "string") yield { subject: "store", state: "FAILED", detail: db };
    else {
      yield* inStore(db, settings);
      await db.$disconnect();
    }
  }
  yield examine("server", () => server(settings));
  const secret = settings.token;
  if (secret) yield examine("token", () => token(settings, secret));
}
