import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { type PersonCaller, requireRole, unauthenticated } from "@/lib/access/caller";
import { checkPassword, signInSchema } from "@/lib/access/sign-in";
import { parse } from "@/lib/common/parse";
import { invalid, isProblem, Problem } from "@/lib/common/problem";
import type { Core } from "@/lib/core/core";
import { briefProgressOf, fleetStatus } from "@/lib/halts/fleet-status";
import { flipSwitch } from "@/lib/halts/kill-switch";
import { newHaltSchema } from "@/lib/halts/start-halt";
import { bearerOf, identify } from "../authorise";
import { readForm } from "../body";
import { type EmergencyPage, emergencyPage } from "../emergency-page";
import { sendPage } from "../html";
import { clientAddress } from "../origin";
import { route } from "../route";

/** The page comes up even when the store hangs. */
const MAX_READ_MS = 1500;
/** With no scripts the page cannot update, so it gives instances a moment to answer. */
const WAIT_FOR_ACKS_MS = 1000;
const ACK_POLL_MS = 50;

type Form = Record<string, string | undefined>;

const orNull = <Value>(read: () => Promise<Value>): Promise<Value | null> =>
  Promise.race([Promise.resolve().then(read), sleep(MAX_READ_MS, null, { ref: false })]).catch(() => null);

const show = (response: ServerResponse, status: number, page: EmergencyPage): void =>
  sendPage(response, status, "Emergency kill switch", emergencyPage(page));

/** None of the three ways writes anything. */
async function personAt(
  core: Core,
  request: IncomingMessage,
  { token, email, password }: Form = {},
): Promise<PersonCaller> {
  const secret = token?.trim() || bearerOf(request);
  if (!secret && password)
    return checkPassword(core, parse(signInSchema, { email, password }), clientAddress(core, request));
  if (!secret && !request.headers.cookie) throw unauthenticated("Give a token, or your email and password.");
  const caller = await identify(core, request, secret);
  if (caller.kind === "agent")
    throw new Problem(403, "forbidden", "This page is for people. An agent's key cannot use it.");
  return caller;
}

function scopeOf({ kind = "fleet", name = "" }: Form): object {
  if (kind !== "fleet") return { kind, [kind]: name.trim() };
  if (name.trim() !== "")
    throw invalid("", "You gave a name, but the scope is the whole fleet. Change one of the two.");
  return { kind };
}

async function halt(core: Core, person: PersonCaller, form: Form): Promise<string> {
  requireRole(person, "operator");
  const { id, seq } = await flipSwitch(
    core,
    person.actor,
    parse(newHaltSchema, { scope: scopeOf(form), reason: form.reason }),
  );
  const deadline = performance.now() + WAIT_FOR_ACKS_MS;
  while (performance.now() < deadline && (await orNull(() => briefProgressOf(core.db, id)))?.waiting)
    await sleep(ACK_POLL_MS);
  return `The halt is in force, and recorded at entry ${seq}.`;
}

export const emergencyRoutes = [
  route({
    method: "GET",
    path: "/emergency",
    access: "public",
    summary: "A kill switch that needs no dashboard and no scripts.",
    async handle({ core, request, response }) {
      const person = await orNull(() => personAt(core, request));
      show(response, 200, person ? { signedIn: person.name, status: await orNull(() => fleetStatus(core)) } : {});
    },
  }),
  route({
    method: "POST",
    path: "/emergency",
    access: "public",
    summary: "The emergency page's form. It checks a token, a password or a sign-in itself.",
    // A sign-in lives in the store, so this form must come back with the fields for a token.
    sendProblem: (response, { status, code, message }) =>
      show(response, status, { failure: `Nothing was halted. ${message} (${code}) A token works without the store.` }),
    async handle({ core, request, response }) {
      const typed = await readForm(request);
      const page: EmergencyPage = { typed };
      let person: PersonCaller | undefined;
      let status = 200;
      try {
        person = await personAt(core, request, typed);
        if (!typed.token && !typed.password && !bearerOf(request)) page.signedIn = person.name;
        if (typed.only !== "look") Object.assign(page, { done: await halt(core, person, typed), typed: {} });
      } catch (error) {
        if (!isProblem(error)) throw error;
        status = error.status;
        page.failure = `${error.code === "halt_not_recorded" ? "" : "Nothing was halted. "}${error.message} (${error.code})`;
      }
      show(response, status, { ...page, status: person && (await orNull(() => fleetStatus(core))) });
    },
  }),
];
