import { DAY_MS, SECOND_MS } from "@/lib/base/time";
import type { Core, Service } from "@/lib/features/core";
import { MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH } from "./sign-in-fields";

const SIGN_IN_LIFE_MS = 30 * DAY_MS;

export const cookieSecret = (core: Core): string => core.accessKey("sign-in").toString("hex");

/** What passwords and single sign-on share, so that both make the same cookies. */
export async function authOptions(core: Core, signInLifeMs: number) {
  const { prismaAdapter } = await import("better-auth/adapters/prisma");
  const { publicUrl } = core.settings;
  return {
    database: prismaAdapter(core.db, { provider: core.db.$traits.name }),
    secret: cookieSecret(core),
    baseURL: publicUrl ?? "http://localhost",
    user: { modelName: "person" },
    // Never refreshing means that checking a sign-in only reads, and so works when the store cannot be written.
    session: { expiresIn: signInLifeMs / SECOND_MS, disableSessionRefresh: true },
    advanced: { cookiePrefix: "checksix", useSecureCookies: publicUrl?.startsWith("https:") ?? false },
    telemetry: { enabled: false },
  };
}

async function createAuth(core: Core) {
  // Loaded on first use: agents never need it, and it would delay every start.
  const { betterAuth } = await import("better-auth/minimal");
  return betterAuth({
    ...(await authOptions(core, SIGN_IN_LIFE_MS)),
    emailAndPassword: {
      enabled: true,
      disableSignUp: true,
      minPasswordLength: MIN_PASSWORD_LENGTH,
      maxPasswordLength: MAX_PASSWORD_LENGTH,
    },
    logger: { disabled: true },
  });
}

type Auth = Awaited<ReturnType<typeof createAuth>>;

const latestAuth: Service<{ secret?: string; auth?: Promise<Auth> }> = { create: () => ({}) };

/** Made again when a rotation changes the key that signs cookies. */
export function authOf(core: Core): Promise<Auth> {
  const [latest, secret] = [core.service(latestAuth), cookieSecret(core)];
  if (!latest.auth || latest.secret !== secret) [latest.secret, latest.auth] = [secret, createAuth(core)];
  return latest.auth;
}
