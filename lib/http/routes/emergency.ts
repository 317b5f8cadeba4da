import type { IncomingMessage, ServerResponse } from "node:http";
import { parse } from "@/lib/base/parse";
import { invalid, isProblem, Problem } from "@/lib/base/problem";
import { bearerOf } from "@/lib/base/wire/bearer";
import { readForm } from "@/lib/base/wire/body";
import type { Core } from "@/lib/features/core";
import { withNearMatch } from "@/lib/features/fleet/agents/near-match";
import { type PersonCaller, requireRole, unauthenticated } from "@/lib/features/fleet/people/caller";
import type { Reach } from "@/lib/features/fleet/people/reach";
import { checkInEmergency, signInSchema } from "@/lib/features/fleet/people/sign-in";
import { haltInEmergency, orNull, standingOfHalt, withCode } from "@/lib/features/kill-switch/emergency";
import { fleetStatus } from "@/lib/features/kill-switch/fleet-status";
import { haltRequestSchema } from "@/lib/features/kill-switch/halt-once";
import { BRIEF_STATUS } from "@/lib/features/kill-switch/halts/answers";
import { madeBy } from "@/lib/features/kill-switch/halts/start-halt";
import { identify } from "../authorise";
import { passCookie, type Refusal, reachOfPass, readRefusal, refusalPath } from "../emergency-answer";
import { describeRefusal, type EmergencyPage, emergencyPage } from "../emergency-page";
import { sendPage } from "../html";
import { ownScope } from "../limited";
import { clientAddress } from "../origin";
import { route } from "../route";

const MAX_CHECK_OF_PERSON_MS = 8000;

type Form = Record<string, string | undefined>;
/** What the page says first, and its HTTP status. */
type Answer = Pick<EmergencyPage, "done" | "failure" | "typed"> & { status: number };

const show = (response: ServerResponse, status: number, page: EmergencyPage): void =>
  sendPage(response, status, "Emergency kill switch", emergencyPage(page));

/** None of the three ways needs a write, or the identity provider. */
async function checkPerson(
  core: Core,
  request: IncomingMessage,
  { token, email, password, code }: Form,
): Promise<PersonCaller> {
  const secret = token?.trim() || bearerOf(request);
  if (!secret && password)
    return checkInEmergency(core, parse(signInSchema, { email, password, code }), clientAddress(core, request));
  try {
    const caller = await identify(core, request, secret);
    if (caller.kind === "person") return caller;
  } catch (error) {
    const isSignedOut = !secret && isProblem(error) && error.status === 401;
    throw isSignedOut ? unauthenticated("You are not signed in. Give a token, or your email and password.") : error;
  }
  throw new Problem(403, "forbidden", "This page is for people. An agent's key cannot use it.");
}

/** Throws only a `Problem`, and soon. */
async function personAt(core: Core, request: IncomingMessage, form: Form = {}): Promise<PersonCaller> {
  const check = () => checkPerson(core, request, form).catch((error) => (isProblem(error) ? error : null));
  const found = await orNull(check, MAX_CHECK_OF_PERSON_MS);
  if (found && !isProblem(found)) return found;
  const message = "The store cannot be read, so who you are cannot be checked. A token works without the store.";
  throw found ?? new Problem(503, "store_unavailable", message, { layer: "store" });
}

function scopeOf({ kind = "fleet", name = "" }: Form): object {
  if (kind !== "fleet") return { kind, [kind]: name.trim() };
  if (name.trim() !== "")
    throw invalid("", "You gave a name, but the scope is the whole fleet. Change one of the two.");
  return { kind };
}

async function halt(core: Core, person: PersonCaller, form: Form): Promise<string> {
  requireRole(person, "operator");
  const given = parse(haltRequestSchema, { scope: scopeOf(form), reason: form.reason, requestId: form.requestId });
  await ownScope({ core, caller: person }, given.scope);
  return haltInEmergency(core, person.actor, madeBy(person, given));
}

const answerFor = async (core: Core, haltId?: string, refusal?: Refusal): Promise<Answer> =>
  refusal
    ? { status: refusal.status, failure: refusal.message, typed: refusal.typed }
    : haltId
      ? standingOfHalt(core, haltId)
      : { status: 200 };

const statusFor = (core: Core, reach?: Reach | null) =>
  reach ? orNull(() => fleetStatus(core, reach, BRIEF_STATUS)) : undefined;

export const emergencyRoutes = [
  route("GET /emergency", {
    access: "public",
    summary: "A kill switch that needs no dashboard and no scripts.",
    sends: { mediaTypes: ["text/html"] },
    async handle({ core, request, response }) {
      const query = new URLSearchParams(request.url?.split("?")[1]);
      const [haltId, refused] = [query.get("halt")?.match(/^halt_\w+$/)?.[0], query.get("refused")];
      const [{ status, ...answer }, signedIn, ofPass] = await Promise.all([
        answerFor(core, haltId, refused ? readRefusal(core, refused) : undefined),
        orNull(() => personAt(core, request)),
        orNull(() => reachOfPass(core, request)),
      ]);
      // Whoever gave a token or a password did so to act with that, and not with their sign-in.
      const fleet = await statusFor(core, ofPass ?? signedIn);
      show(response, status, { ...answer, signedIn, fleet });
    },
  }),
  route("POST /emergency", {
    access: "public",
    summary: "The emergency page's form. It checks a token, a password or a sign-in itself.",
    sends: { mediaTypes: ["text/html"] },
    sendProblem: (response, problem) =>
      show(response, problem.status, { failure: `The request failed. ${withCode(problem)}` }),
    async handle({ core, request, response }) {
      const typed = await readForm(request);
      const onlyLooks = typed.only === "look";
      let [person, haltId, refusal]: [PersonCaller?, string?, Refusal?] = [];
      try {
        person = await personAt(core, request, typed);
        if (!onlyLooks) haltId = await halt(core, person, typed);
      } catch (caught) {
        const error = person ? await withNearMatch(core, person, caught) : caught;
        if (!isProblem(error)) throw error;
        const outcome = onlyLooks ? "The state cannot be shown." : "Nothing was halted by this request.";
        refusal = { status: error.status, message: `${outcome} ${describeRefusal(error)}`, typed };
      }
      if (person && (typed.token || typed.password)) response.setHeader("set-cookie", passCookie(core, person));
      const location = refusal ? refusalPath(core, refusal) : haltId ? `/emergency?halt=${haltId}` : "/emergency";
      if (request.headers.accept?.includes("text/html")) return void response.writeHead(303, { location }).end();

      // A script keeps no cookies and reloads nothing, so it is given the page itself.
      const { status, ...answer } = await answerFor(core, haltId, refusal);
      show(response, status, { ...answer, fleet: await statusFor(core, person) });
    },
  }),
];
