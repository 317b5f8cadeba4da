import { changePerson, personChangeSchema } from "@/lib/features/fleet/people/change-person";
import { newTokenSchema, requestToken } from "@/lib/features/fleet/people/create-token";
import { invite, newInvitationSchema, revokeInvitation } from "@/lib/features/fleet/people/invitations";
import { listMadeTokens } from "@/lib/features/fleet/people/made-tokens";
import { makePasswordLink } from "@/lib/features/fleet/people/password-link";
import { limitsOf } from "@/lib/features/fleet/people/reach";
import { revokeCredential } from "@/lib/features/fleet/people/revoke-credential";
import { takeOverToken } from "@/lib/features/fleet/people/take-over-token";
import { checkTokenHolder } from "@/lib/pipeline/team-limits";
import { ownCredential } from "../limited";
import { route } from "../route";

export const peopleRoutes = [
  route("GET /v1/me", {
    access: "agent or viewer",
    summary: "Who the caller is. An agent has no role.",
    limited: "by handler",
    handle: ({ caller }) => ({
      kind: caller.kind,
      name: caller.name,
      ...(caller.kind === "person" && { role: caller.role, ...limitsOf(caller) }),
    }),
  }),
  route("POST /v1/invitations", {
    access: "admin",
    summary: "Make a link that lets one person join with a role.",
    body: newInvitationSchema,
    limited: "by handler",
    async handle({ core, caller, body }) {
      const invitation = await invite(core, caller, body);
      return { ...invitation, url: core.url + invitation.path };
    },
  }),
  route("DELETE /v1/invitations/{id}", {
    access: "admin",
    summary: "Revoke an invitation that has not been used.",
    limited: "by handler",
    handle: ({ core, caller, params }) => revokeInvitation(core, caller, params.id),
  }),
  route("GET /v1/people/{name}/made-tokens", {
    access: "admin",
    summary: "The tokens that a person made for others, and which of them would end if they were disabled.",
    limited: "filtered",
    handle: ({ core, params }) => listMadeTokens(core.db, params.name, core.now()),
  }),
  route("PATCH /v1/people/{name}", {
    access: "admin",
    summary:
      "Change a person's role or reach, or disable them, which ends their sign-ins, their tokens and those that they made for names with no sign-in.",
    body: personChangeSchema,
    limited: "by handler",
    handle: ({ core, caller, params, body }) => changePerson(core, caller, params.name, body),
  }),
  // Not for a team's admin, who could use the link to act under that name.
  route("POST /v1/people/{name}/password-link", {
    access: "admin",
    summary: "Make a link with which a person sets a new password. It works once, within a day.",
    async handle({ core, caller, params }) {
      const link = await makePasswordLink(core, caller, params.name);
      return { ...link, url: core.url + link.path };
    },
  }),
  route("POST /v1/tokens", {
    access: "viewer",
    summary:
      "Make a token: your own when signed in, or anyone's as an admin. A new name becomes a person with no sign-in. It is shown once.",
    body: newTokenSchema,
    // The handler also keeps the token within the reach of its maker.
    limited: ({ core, caller, body }) => checkTokenHolder(core, caller, body.name),
    handle: ({ core, caller, body }) => requestToken(core, caller, body),
  }),
  route("POST /v1/tokens/{id}/takeover", {
    access: "admin",
    summary: "Answer for a token in place of its maker, so that it does not end when they are disabled.",
    limited: ownCredential("token"),
    handle: ({ core, caller, params }) => takeOverToken(core, caller, params.id),
  }),
  route("DELETE /v1/tokens/{id}", {
    access: "viewer",
    summary: "Revoke a token: your own, or anyone's as an admin.",
    limited: ownCredential("token"),
    handle: ({ core, caller, params }) => revokeCredential(core, caller, "token", params.id),
  }),
];
