// A browser is sent on from the emergency form to a page that is safe to reload. This is what it takes along.
// Both parts are sealed and nothing is stored, so any core can read them, whatever the state of the store.
import type { IncomingMessage } from "node:http";
import { fromStored } from "@/lib/base/parse";
import { sealText, unsealText } from "@/lib/base/sealing";
import { MINUTE_MS, SECOND_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { credentialsView, stillStands } from "@/lib/features/fleet/people/credentials-view";
import { commonReach, type Reach } from "@/lib/features/fleet/people/reach";
import type { Typed } from "./emergency-page";

const PASS_LIFE_MS = 15 * MINUTE_MS;
const PASS_COOKIE = "checksix.emergency";
/** Proxies refuse a long address or header. */
const MAX_CARRIED_BYTES = 500;

export interface Refusal {
  status: number;
  message: string;
  typed: Typed;
}

const seal = (core: Core, place: string, value: object): string =>
  encodeURIComponent(sealText(core.accessKey("emergency"), place, JSON.stringify(value)));

function unseal<Value>(core: Core, place: string, sealed: string | undefined): Value | undefined {
  const text = sealed && unsealText(core.accessKey("emergency"), place, sealed);
  return text ? fromStored<Value>(text) : undefined;
}

const carried = (text = ""): string =>
  Buffer.from(text)
    .subarray(0, MAX_CARRIED_BYTES)
    .toString()
    .replace(/\uFFFD$/, "");

/** In the address and not in a cookie, so that no browser can miss that its request failed. */
export function refusalPath(core: Core, { status, message, typed: { reason, kind, name, email } }: Refusal): string {
  const typed = { reason: carried(reason), kind: carried(kind), name: carried(name), email: carried(email) };
  return `/emergency?refused=${seal(core, "refusal", { status, message: carried(message), typed })}`;
}

export function readRefusal(core: Core, sealed: string): Refusal {
  const unread = { status: 400, message: "A request failed, and its answer cannot be read any more.", typed: {} };
  return unseal<Refusal>(core, "refusal", sealed) ?? unread;
}

/** Lets someone who gave a token or a password see the state for a while. It allows nothing else. */
export function passCookie(core: Core, person: PersonCaller): string {
  const pass = seal(core, "pass", { person, until: core.now() + PASS_LIFE_MS });
  const secure = core.settings.publicUrl?.startsWith("https:") ? "; Secure" : "";
  return `${PASS_COOKIE}=${pass}; Path=/emergency; Max-Age=${PASS_LIFE_MS / SECOND_MS}; HttpOnly; SameSite=Strict${secure}`;
}

export async function reachOfPass(core: Core, { headers }: IncomingMessage): Promise<Reach | undefined> {
  const sealed = new URLSearchParams(headers.cookie?.replaceAll(/; */g, "&")).get(PASS_COOKIE) ?? undefined;
  const pass = unseal<{ person: PersonCaller; until: number }>(core, "pass", sealed);
  if (!pass || pass.until <= core.now()) return undefined;
  const credentials = await core.writer.view(credentialsView);
  const holder = credentials.people.get(pass.person.name);
  return holder && stillStands(credentials, pass.person, core.now()) ? commonReach(pass.person, holder) : undefined;
}
