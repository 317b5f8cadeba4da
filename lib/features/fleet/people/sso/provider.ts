// What Checksix asks the identity provider itself. better-auth does the rest of the protocol.
import { z } from "zod";
import { readJson } from "@/lib/base/json";
import { codeOf, messageOf, Problem } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import { emailField } from "@/lib/features/fleet/people/sign-in-fields";
import { MAX_NAME_LENGTH } from "@/lib/rules/fields";
import type { SsoSettings } from "./settings";

export const PROVIDER_TIMEOUT_MS = 10 * SECOND_MS;

export const providerFailed = (cause: string): Problem =>
  new Problem(502, "identity_provider_failed", `The identity provider ${cause}. A token still works at /emergency.`, {
    layer: "provider",
  });

export const signInRefused = (code: string, message: string): Problem => new Problem(403, code, message);

async function ask<Answer>(schema: z.ZodType<Answer>, url: string, headers?: Record<string, string>): Promise<Answer> {
  try {
    const response = await fetch(url, { headers, signal: AbortSignal.timeout(PROVIDER_TIMEOUT_MS) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return schema.parse(await response.json());
  } catch (error) {
    const reason = error instanceof z.ZodError ? "not OpenID Connect" : messageOf(error);
    const code = error instanceof Error ? codeOf(error.cause) : undefined;
    throw providerFailed(`gave no usable answer at ${url} (${code ?? reason})`);
  }
}

const discoverySchema = z.object({
  issuer: z.string(),
  userinfo_endpoint: z.string().optional(),
  scopes_supported: z.array(z.string()).default([]),
  token_endpoint_auth_methods_supported: z.array(z.string()).default(["client_secret_basic"]),
});
export type Discovery = Awaited<ReturnType<typeof discover>>;

const withoutFinalSlash = (url: string): string => url.replace(/\/$/, "");

export async function discover({ issuer, groupsClaim }: SsoSettings) {
  const url = `${withoutFinalSlash(issuer)}/.well-known/openid-configuration`;
  const found = await ask(discoverySchema, url);
  if (withoutFinalSlash(found.issuer) !== withoutFinalSlash(issuer))
    throw providerFailed(`calls itself ${found.issuer}, which is not CHECKSIX_OIDC_ISSUER`);
  return {
    url,
    issuer: found.issuer,
    userInfoUrl: found.userinfo_endpoint,
    // Some providers send groups only under a scope of that name, and others refuse a scope that they do not list.
    scopes: ["openid", "email", "profile", ...found.scopes_supported.filter((scope) => scope === groupsClaim)],
    takesBasic: found.token_endpoint_auth_methods_supported.includes("client_secret_basic"),
  };
}

export interface Identity {
  /** The issuer and its own id for the person. Unlike an email, it never passes to someone else. */
  subject: string;
  email: string;
  groups: string[];
}

const claimsSchema = z.looseObject({ sub: z.string() });

/** better-auth has verified the ID token by now. What the token leaves out is asked for. */
export async function identityOf(
  { groupsClaim }: SsoSettings,
  { issuer, userInfoUrl }: Discovery,
  { idToken, accessToken }: { idToken?: string; accessToken?: string },
): Promise<Identity> {
  if (!idToken) throw providerFailed("sent no ID token");
  let claims = claimsSchema.parse(readJson(Buffer.from(idToken.split(".")[1] ?? "", "base64url").toString()));
  if (userInfoUrl && !(claims.email && claims[groupsClaim])) {
    const more = await ask(claimsSchema, userInfoUrl, { authorization: `Bearer ${accessToken}` });
    if (more.sub !== claims.sub) throw providerFailed("named two different people");
    claims = { ...more, ...claims };
  }
  const email = emailField.safeParse(claims.email).data;
  if (!email || email.length > MAX_NAME_LENGTH)
    throw signInRefused(
      "no_email",
      "The identity provider sent no usable email address, and Checksix names you by it.",
    );
  if (String(claims.email_verified) === "false")
    throw signInRefused("email_not_verified", `The identity provider has not verified that ${email} is yours.`);
  const groups = z.array(z.string()).safeParse([claims[groupsClaim]].flat()).data;
  // This may be the provider's fault, so it takes no rights away: an emergency token must go on working.
  if (!groups) {
    const message = `The identity provider sent no list of groups for ${email} in the claim "${groupsClaim}". Either they are in none, or the provider is not set up to send them.`;
    throw signInRefused("no_groups_claim", message);
  }
  return { subject: `${issuer} ${claims.sub}`, email, groups };
}
