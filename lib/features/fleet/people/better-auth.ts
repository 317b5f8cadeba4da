import { DAY_MS, SECOND_MS } from "@/lib/base/time";
import type { Core, Service } from "@/lib/features/core";
import { MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH } from "./sign-in-fields";

const SIGN_IN_LIFE_MS = 30 * DAY_MS;

async function createAuth(core: Core, secret: string) {
  // Loaded on first use: agents never need it, and it would delay every start.
  const { betterAuth } = await import("better-auth/minimal");
  const { prismaAdapter } = await import("better-auth/adapters/prisma");
  const { publicUrl } = core.settings;
  return betterAuth({
    database: prismaAdapter(core.db, { provider: core.db.$traits.name }),
    secret,
    baseURL: publicUrl ?? "http://localhost",
    user: { modelName: "person" },
    emailAndPassword: {
      enabled: true,
      disableSignUp: true,
      minPasswordLength: MIN_PASSWORD_LENGTH,
      maxPasswordLength: MAX_PASSWORD_LENGTH,
    },
    // Never refreshing means that checking a sign-in only reads, and so works when the store cannot be written.
    session: { expiresIn: SIGN_IN_LIFE_MS / SECOND_MS, disableSessionRefresh: true },
    advanced: { cookiePrefix: "checksix", useSecureCookies: publicUrl?.startsWith("https:") ?? false },
    telemetry: { enabled: false },
    logger: { disabled: true },
  });
}

type Auth = Awaited<ReturnType<typeof createAuth>>;

const latestAuth: Service<{ secret?: string; auth?: Promise<Auth> }> = { create: () => ({}) };

/** Made again when a rotation changes the key that signs cookies. */
export function authOf(core: Core): Promise<Auth> {
  const [latest, secret] = [core.service(latestAuth), core.accessKey("sign-in").toString("hex")];
  if (!latest.auth || latest.secret !== secret) [latest.secret, latest.auth] = [secret, createAuth(core, secret)];
  return latest.auth;
}
