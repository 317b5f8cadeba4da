import { z } from "zod";
import { html } from "@/lib/base/html";
import { MAX_FORM_BYTES } from "@/lib/base/wire/body";
import { beginMove, beginSignOn, finishSignOn, moveSchema } from "@/lib/features/fleet/people/sso/sign-on";
import { withCode } from "@/lib/features/kill-switch/emergency";
import { sendPage } from "../html";
import { requireSameOrigin, visitOf } from "../origin";
import { route } from "../route";

export const singleSignOnRoutes = [
  route("POST /auth/sso", {
    access: "public",
    summary: "Begin a single sign-on. The answer says where to send the browser.",
    body: z.object({ next: z.string().default("/").describe("The page to open afterwards.") }),
    maxBodyBytes: MAX_FORM_BYTES,
    async handle({ core, body, request, response }) {
      requireSameOrigin(core, request);
      const { url, cookies } = await beginSignOn(core, body.next);
      response.setHeader("set-cookie", cookies);
      return { url };
    },
  }),
  route("POST /auth/sso/move", {
    access: "viewer",
    summary: "Begin a single sign-on that takes the place of your password.",
    body: moveSchema,
    limited: "by handler",
    maxBodyBytes: MAX_FORM_BYTES,
    async handle({ core, caller, body, request, response }) {
      const { url, cookies } = await beginMove(core, caller.name, body, visitOf(core, request));
      response.setHeader("set-cookie", cookies);
      return { url };
    },
  }),
  route("GET /auth/callback/oidc", {
    access: "public",
    summary: "Where the identity provider sends the browser back.",
    sends: { mediaTypes: ["text/html"] },
    sendProblem(response, problem) {
      const page = html`<p role="alert">${withCode(problem)}</p>
<p><a href="/sign-in">Sign in again</a>, or halt agents with a token on <a href="/emergency">the emergency page</a>.</p>`;
      sendPage(response, problem.status, "Single sign-on failed", page);
    },
    async handle({ core, request, response }) {
      const { url, cookies } = await finishSignOn(core, request.url ?? "", request.headers.cookie);
      response.writeHead(303, { location: url, "set-cookie": cookies, "cache-control": "no-store" }).end();
    },
  }),
];
