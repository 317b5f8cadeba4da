import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const CLIENT = { client_id: "checksix", client_secret: "a secret with spaces & signs" };
const LIFE_SECONDS = 600;
const FORM = `<!doctype html><title>Identity provider</title><link rel="icon" href="data:,">
<form method="post"><label>User <input name="user"></label><button>Continue</button></form>`;

/**
 * A real OpenID provider on loopback, which signs in any of its `users` without a password. It answers once `admit`
 * has told it where Checksix is. Claims are at its userinfo endpoint, and with `inIdToken` in the ID token alone.
 */
export async function startIdentityProvider(grants: object, { inIdToken = false } = {}) {
  const users = new Map<string, Record<string, unknown>>();
  const state = { isUp: true, requests: 0, serve: undefined as RequestListener | undefined };
  const server = createServer((request, response) => {
    state.requests += 1;
    if (state.isUp && state.serve) state.serve(request, response);
    else response.destroy();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  function admit(checksixUrl: string): void {
    const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
    const provider = new Provider(url, {
      clients: [{ ...CLIENT, redirect_uris: [`${checksixUrl}/auth/callback/oidc`] }],
      jwks: { keys: [key] },
      cookies: { keys: ["a key for tests"] },
      claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
      conformIdTokenClaims: !inIdToken,
      features: { devInteractions: { enabled: false }, userinfo: { enabled: !inIdToken } },
      pkce: { required: () => true },
      ttl: Object.fromEntries(
        ["AccessToken", "Grant", "IdToken", "Interaction", "Session"].map((name) => [name, LIFE_SECONDS]),
      ),
      findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...users.get(sub) }) }),
      renderError: (context, failure) => void Object.assign(context, { body: JSON.stringify(failure) }),
    });
    const serveProtocol = provider.callback();
    state.serve = async (request, response) => {
      if (!request.url?.startsWith("/interaction/")) return serveProtocol(request, response);
      if (request.method === "GET") return response.setHeader("content-type", "text/html").end(FORM);
      const accountId = new URLSearchParams(await text(request)).get("user") ?? "";
      if (!users.has(accountId)) return provider.interactionFinished(request, response, { error: "access_denied" });
      const grant = new provider.Grant({ accountId, clientId: CLIENT.client_id });
      grant.addOIDCScope("openid email profile groups");
      const result = { login: { accountId }, consent: { grantId: await grant.save() } };
      return provider.interactionFinished(request, response, result);
    };
  }

  const env = {
    CHECKSIX_OIDC_ISSUER: url,
    CHECKSIX_OIDC_CLIENT_ID: CLIENT.client_id,
    CHECKSIX_OIDC_CLIENT_SECRET: CLIENT.client_secret,
    CHECKSIX_OIDC_GROUPS: JSON.stringify(grants),
  };
  return { url, env, users, state, admit, close: () => server.close().closeAllConnections() };
}
