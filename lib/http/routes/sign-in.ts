import { MAX_FORM_BYTES } from "@/lib/base/wire/body";
import { changePassword, passwordChangeSchema } from "@/lib/features/fleet/people/change-password";
import { join, joinSchema } from "@/lib/features/fleet/people/join";
import { newPasswordSchema, redeemPasswordLink } from "@/lib/features/fleet/people/password-link";
import { signIn, signInSchema, signOut } from "@/lib/features/fleet/people/sign-in";
import { readWaysIn } from "@/lib/features/fleet/people/ways-in";
import { checkJoiner } from "@/lib/pipeline/team-limits";
import { clientAddress, requireSameOrigin, visitOf } from "../origin";
import { route } from "../route";
import { secondFactorRoutes } from "./second-factor";
import { singleSignOnRoutes } from "./single-sign-on";

export const signInRoutes = [
  ...secondFactorRoutes,
  ...singleSignOnRoutes,
  route("GET /auth/ways-in", {
    access: "viewer",
    summary: "How you sign in and who you are in Slack. An admin is also told of the people whom they manage.",
    limited: "by handler",
    handle: ({ core, caller }) => readWaysIn(core, caller),
  }),
  route("POST /auth/sign-in", {
    access: "public",
    summary: "Sign in with an email, a password and, for someone who has a second factor, a code.",
    body: signInSchema,
    maxBodyBytes: MAX_FORM_BYTES,
    async handle({ core, body, request, response }) {
      requireSameOrigin(core, request);
      response.setHeader("set-cookie", await signIn(core, body, clientAddress(core, request)));
    },
  }),
  route("POST /auth/join", {
    access: "public",
    summary: "Use an invitation to create a sign-in.",
    body: joinSchema,
    maxBodyBytes: MAX_FORM_BYTES,
    async handle({ core, body, request, response }) {
      requireSameOrigin(core, request);
      await checkJoiner(core, body.invitation, body.name);
      await join(core, body);
      const { email, password } = body;
      response.setHeader("set-cookie", await signIn(core, { email, password }, clientAddress(core, request)));
    },
  }),
  route("POST /auth/password", {
    access: "viewer",
    summary: "Change your own password, which ends your other sign-ins.",
    body: passwordChangeSchema,
    limited: "by handler",
    maxBodyBytes: MAX_FORM_BYTES,
    handle: ({ core, caller, body, request }) => changePassword(core, caller, body, visitOf(core, request)),
  }),
  route("POST /auth/new-password", {
    access: "public",
    summary: "Use an admin's link to set a new password, which ends your sign-ins.",
    body: newPasswordSchema,
    maxBodyBytes: MAX_FORM_BYTES,
    handle({ core, body, request }) {
      requireSameOrigin(core, request);
      return redeemPasswordLink(core, body);
    },
  }),
  route("POST /auth/sign-out", {
    access: "viewer",
    summary: "End this sign-in.",
    limited: "by handler",
    async handle({ core, caller, request, response }) {
      response.setHeader("set-cookie", await signOut(core, caller, request.headers.cookie ?? ""));
    },
  }),
];
