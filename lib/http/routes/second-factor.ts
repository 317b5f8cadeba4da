import { MAX_FORM_BYTES } from "@/lib/base/wire/body";
import {
  factorProofSchema,
  newFactorSchema,
  removeOwnSecondFactor,
  resetSecondFactor,
  setUpSecondFactor,
} from "@/lib/features/fleet/people/change-second-factor";
import { newCodeSecret } from "@/lib/features/fleet/people/second-factor";
import { visitOf } from "../origin";
import { route } from "../route";

export const secondFactorRoutes = [
  route("POST /auth/second-factor/secret", {
    access: "viewer",
    summary: "A new secret for an authenticator app. Nothing is stored yet.",
    limited: "by handler",
    handle: ({ caller }) => newCodeSecret(caller.name),
  }),
  route("PUT /auth/second-factor", {
    access: "viewer",
    summary: "Make your password need a code, which ends your other sign-ins. The recovery codes are shown once.",
    body: newFactorSchema,
    limited: "by handler",
    maxBodyBytes: MAX_FORM_BYTES,
    handle: ({ core, caller, body, request }) => setUpSecondFactor(core, caller, body, visitOf(core, request)),
  }),
  route("POST /auth/second-factor/removal", {
    access: "viewer",
    summary: "Remove your own second factor.",
    body: factorProofSchema,
    limited: "by handler",
    maxBodyBytes: MAX_FORM_BYTES,
    handle: ({ core, caller, body, request }) => removeOwnSecondFactor(core, caller, body, visitOf(core, request)),
  }),
  route("DELETE /v1/people/{name}/second-factor", {
    access: "admin",
    summary: "Remove the second factor of someone who has lost it, which ends their sign-ins.",
    limited: "by handler",
    handle: ({ core, caller, params }) => resetSecondFactor(core, caller, params.name),
  }),
];
