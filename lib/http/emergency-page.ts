import { type Html, html } from "@/lib/base/html";
import { newId } from "@/lib/base/ids";
import { printable } from "@/lib/base/printable";
import type { Problem } from "@/lib/base/problem";
import { inWordsOf } from "@/lib/base/words";
import type { PersonCaller } from "@/lib/features/fleet/people/caller";
import { atLeast } from "@/lib/features/fleet/people/roles";
import { withCode } from "@/lib/features/kill-switch/emergency";
import type { FleetStatus, HaltStatus } from "@/lib/features/kill-switch/halts/answers";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { describeProgress, describeStraggler } from "@/lib/features/kill-switch/halts/words";
import { describeWithLabels } from "@/lib/features/kill-switch/instances/labels";
import { describeReadiness, STANDING_WORDS } from "@/lib/features/kill-switch/instances/words";
import { actorName } from "@/lib/ledger/leaf";
import { MAX_NAME_LENGTH, MAX_NOTE_LENGTH } from "@/lib/rules/fields";

export type Typed = Partial<Record<"reason" | "kind" | "name" | "email", string>>;

export interface EmergencyPage {
  signedIn?: PersonCaller | null;
  done?: string;
  failure?: string;
  /** Shown only to someone who has said who they are. Null if the store cannot be read. */
  fleet?: FleetStatus | null;
  typed?: Typed;
}

/** By the path that a request gives each field. */
const LABELS: Record<string, string> = {
  reason: "Reason",
  "scope.kind": "Scope",
  "scope.agent": "Agent or tag",
  "scope.tag": "Agent or tag",
  email: "Email",
  password: "Password",
  code: "Code",
};

export function describeRefusal(problem: Problem): string {
  if (problem.code !== "invalid_request") return withCode(problem);
  return inWordsOf(LABELS[problem.path ?? ""] ?? "The form", problem);
}

function haltItem({ scope, actor, reason, recorded, drillId, progress }: HaltStatus): Html {
  const unnamed = progress ? progress.waiting - progress.stragglers.length : 0;
  return html`<li><strong>${drillId ? "A drill" : actorName(actor)} halted ${printable(describeScope(scope))}:</strong> <bdi>${printable(reason)}</bdi>
${!recorded && html`<p>It is not recorded yet, so who has stopped is not known.</p>`}
${progress && html`<p>${describeProgress(progress.confirmed, progress.waiting)}.</p>`}
${
  progress?.waiting
    ? html`<ul>${progress.stragglers.map((straggler) => html`<li><bdi>${printable(describeStraggler(straggler))}</bdi></li>`)}${unnamed > 0 && html`<li>and ${unnamed} more</li>`}</ul>`
    : undefined
}</li>`;
}

function stateSection(status: FleetStatus | null): Html {
  if (!status)
    return html`<h2>State</h2><p>The store cannot be read, so the fleet's state is not known. The switch still works.</p>`;
  const { halts, inForce, readiness } = status;
  const unlisted = inForce.real + inForce.drills - halts.length;
  const unready = readiness.unready.map(
    (each) => html`<li><bdi>${printable(describeWithLabels(each))}</bdi> ${STANDING_WORDS[each.standing]}</li>`,
  );
  return html`<h2>State at ${new Date().toISOString().slice(11, 19)} UTC</h2>
${
  halts.length > 0
    ? html`<ul>${halts.map(haltItem)}${unlisted > 0 && html`<li>and ${unlisted} more</li>`}</ul>`
    : html`<p>No halt is in force. ${describeReadiness(readiness)}.</p>${unready.length > 0 && html`<ul>${unready}</ul>`}`
}`;
}

// A password manager must not fill it in, since a token counts before a sign-in.
const TOKEN_FIELD = html`<label for="token">Token</label><input id="token" name="token" type="password" autocomplete="one-time-code">`;

/** A sign-in can lapse, or be too weak, or the store that holds it can fail, so there is always a place for a token. */
function credentials(signedIn: EmergencyPage["signedIn"], email = ""): Html {
  if (signedIn && atLeast(signedIn.role, "operator"))
    return html`<fieldset><legend>You are signed in as <bdi>${signedIn.name}</bdi>, and need no token</legend>${TOKEN_FIELD}</fieldset>`;
  return html`<fieldset><legend>Who you are: a token, or your sign-in</legend>
${signedIn && html`<p>You are signed in as <bdi>${signedIn.name}</bdi>, and a ${signedIn.role} cannot halt. Give the on-call token.</p>`}
${TOKEN_FIELD}
<label for="email">Email</label><input id="email" name="email" type="email" autocomplete="username" value="${email}">
<label for="password">Password</label><input id="password" name="password" type="password" autocomplete="current-password">
<label for="code">Code, if you have a second factor</label><input id="code" name="code" autocomplete="one-time-code" autocapitalize="none">
</fieldset>`;
}

/** Someone on call for a team starts from that team. */
const scopeFor = (person: EmergencyPage["signedIn"]): Typed =>
  person?.tags ? { kind: "tag", name: person.tags[0] } : {};

export function emergencyPage({ signedIn, done, failure, fleet, typed = scopeFor(signedIn) }: EmergencyPage): Html {
  const option = (value: string, label: string) =>
    html`<option value="${value}"${typed.kind === value && html` selected`}>${label}</option>`;
  return html`${done && html`<p role="status">${done}</p>`}${failure && html`<p role="alert">${failure}</p>`}
${fleet !== undefined && stateSection(fleet)}
<h2>Halt</h2>
<p>This page needs neither the dashboard nor a store that can be written.</p>
<form method="post" action="/emergency">
<input type="hidden" name="requestId" value="${newId("request")}" autocomplete="off">
<label for="reason">Reason</label><input id="reason" name="reason" required maxlength="${MAX_NOTE_LENGTH}" autocomplete="off" value="${typed.reason}">
<label for="kind">Scope</label><select id="kind" name="kind">${option("fleet", "The whole fleet")}${option("agent", "One agent")}${option("tag", "Agents with a tag")}</select>
<label for="name">Agent or tag, unless it is the whole fleet</label><input id="name" name="name" maxlength="${MAX_NAME_LENGTH}" autocomplete="off" autocapitalize="none" value="${typed.name}">
${credentials(signedIn, typed.email)}
<button type="submit">Halt now</button>
<button type="submit" name="only" value="look" formnovalidate style="background: #52525b">Only show the state</button>
</form>
<p><a href="/halts">Open the dashboard</a> to resume, or run <code>checksix resume</code>.</p>`;
}
