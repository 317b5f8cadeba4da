// Single sign-on has an instance of better-auth to itself, since making one contacts the identity provider. The instance
// that checks cookies never does, so no sign-in, token or halt waits for the provider.
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { z } from "zod";
import { conflict, messageOf } from "@/lib/base/problem";
import { HOUR_MS, MINUTE_MS } from "@/lib/base/time";
import type { Core, Service } from "@/lib/features/core";
import { authOptions, cookieSecret } from "@/lib/features/fleet/people/better-auth";
import { confirmPassword, passwordProofSchema, type Visit } from "@/lib/features/fleet/people/change-password";
import { checkCode, codeField } from "@/lib/features/fleet/people/second-factor";
import { admit, PROVIDER_ID } from "./admit";
import { discover, identityOf, PROVIDER_TIMEOUT_MS, providerFailed, signInRefused } from "./provider";
import { ssoSettings } from "./settings";

/** Groups are read only at a sign-in, so this is how long a change at the provider can take to arrive. */
const SSO_LIFE_MS = 12 * HOUR_MS;
const REDISCOVER_AFTER_MS = 10 * MINUTE_MS;
/** better-auth reports a failure by redirecting here. No browser is sent to it. */
const FAILURE_PATH = "/auth/failed";

async function createSignOn(core: Core) {
  const settings = core.service(ssoSettings);
  if (!settings) throw conflict("no_single_sign_on", "Single sign-on is not set up. Set CHECKSIX_OIDC_ISSUER.");
  const discovery = await discover(settings);
  const { betterAuth } = await import("better-auth/minimal");
  const { getOAuthState } = await import("better-auth/api");
  const { genericOAuth } = await import("better-auth/plugins/generic-oauth");
  const provider = genericOAuth({
    config: [
      {
        providerId: PROVIDER_ID,
        clientId: settings.clientId,
        clientSecret: settings.clientSecret,
        discoveryUrl: discovery.url,
        scopes: discovery.scopes,
        authentication: discovery.takesBasic ? "basic" : "post",
        requireIdTokenVerification: true,
        // `admit` writes people and accounts, with their entries in the ledger. better-auth then only finds them.
        disableSignUp: true,
        accountSubject: ({ profile }) => String(profile.id),
        async getUserInfo(tokens) {
          const identity = await identityOf(settings, discovery, tokens);
          await admit(core, settings, identity, (await getOAuthState<{ moving?: string }>())?.moving);
          return { id: identity.subject, email: identity.email, emailVerified: false };
        },
      },
    ],
  });
  return betterAuth({
    ...(await authOptions(core, SSO_LIFE_MS)),
    baseURL: core.url,
    basePath: "/auth",
    plugins: [provider],
    // A stranger's request writes nothing, and the provider's tokens are never kept.
    account: { storeStateStrategy: "cookie", updateAccountOnSignIn: false, accountLinking: { enabled: false } },
    // It cannot tell one client from another behind the core, so one person could use up everybody's allowance.
    rateLimit: { enabled: false },
    onAPIError: { throw: true, errorURL: FAILURE_PATH },
    logger: {
      level: "error",
      log: (_level, message, cause) => core.log.warn({ cause: cause?.error ?? (cause && messageOf(cause)) }, message),
    },
  });
}

/** better-auth sets no limit on its own requests. */
const inTime = <Value>(work: Promise<Value>): Promise<Value> =>
  Promise.race([
    work,
    sleep(2 * PROVIDER_TIMEOUT_MS, undefined, { ref: false }).then(() =>
      Promise.reject(providerFailed("did not answer in time")),
    ),
  ]);

/** By the key that signs cookies, which a rotation changes. A failure is not kept. */
const signOns: Service<LRUCache<string, Awaited<ReturnType<typeof createSignOn>>>> = {
  create: (core) =>
    new LRUCache({
      max: 2,
      ttl: REDISCOVER_AFTER_MS,
      fetchMethod: async () => {
        const auth = await inTime(createSignOn(core));
        const { socialProviders } = await inTime(auth.$context);
        if (socialProviders.length === 0) throw providerFailed("did not give its addresses and keys");
        return auth;
      },
    }),
};

const signOnOf = (core: Core) => core.service(signOns).forceFetch(cookieSecret(core));

/** Where to send the browser, and the cookie by which any core knows it when it comes back. */
export async function beginSignOn(core: Core, next: string, moving?: string) {
  const target = URL.canParse(next, core.url) ? new URL(next, core.url) : undefined;
  const callbackURL = target?.origin === new URL(core.url).origin ? target.href : core.url;
  const { api } = await signOnOf(core);
  const body = { provider: PROVIDER_ID, callbackURL, additionalData: { moving } };
  const { headers, response } = await api.signInSocial({ body, returnHeaders: true });
  return { url: String(response.url), cookies: headers.getSetCookie() };
}

export const moveSchema = passwordProofSchema.extend({ code: codeField.optional() });

/** Moving removes a second factor, so it needs the same proof as removing one does. */
export async function beginMove(core: Core, name: string, proof: z.infer<typeof moveSchema>, visit: Visit) {
  await confirmPassword(core, name, proof.currentPassword, visit);
  const spendCode = await checkCode(core, name, proof.code);
  // First, so that a provider that is down costs no recovery code.
  const begun = await beginSignOn(core, "/account", name);
  if (spendCode) await core.writer.write(spendCode);
  return begun;
}

function failureOf(code: string) {
  if (code.startsWith("state_"))
    return signInRefused(
      "sign_in_expired",
      "This sign-in took too long, or began in another tab or at another address.",
    );
  if (code === "invalid_code")
    return signInRefused(
      "sign_in_failed",
      "The identity provider gave no token. If this repeats, check CHECKSIX_OIDC_CLIENT_SECRET. The log has the cause.",
    );
  return signInRefused("sign_in_failed", `The sign-in at the identity provider failed: ${code}.`);
}

/** `path` is the request's own, with the provider's answer in its query. */
export async function finishSignOn(core: Core, path: string, cookie = "") {
  const { handler } = await signOnOf(core);
  const { headers } = await inTime(handler(new Request(core.url + path, { headers: { cookie } })));
  const { pathname, searchParams, href } = new URL(headers.get("location") ?? FAILURE_PATH, core.url);
  if (pathname === FAILURE_PATH) throw failureOf(searchParams.get("error") ?? "no reason given");
  return { url: href, cookies: headers.getSetCookie() };
}
