import { resolve } from "node:path";
import { z } from "zod";
import { parse } from "./parse";

export const MIN_SECRET_LENGTH = 32;
const MAX_PROXIES = 8;
const MAX_DRAIN_MS = 600_000;
const httpUrl = z.url({ protocol: /^https?$/, error: "must be an http:// or https:// address" });

const environmentSchema = z.object({
  CHECKSIX_DATA: z.string().default(".checksix"),
  CHECKSIX_DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, "must begin with postgresql://")
    .optional(),
  CHECKSIX_PUBLIC_URL: httpUrl.transform((url) => new URL(url).origin).optional(),
  CHECKSIX_SECRET: z.string().min(MIN_SECRET_LENGTH).optional(),
  CHECKSIX_OLD_SECRET: z.string().min(MIN_SECRET_LENGTH).optional(),
  CHECKSIX_SIGNING_KEY: z.string().optional(),
  CHECKSIX_ADMIN_EMAIL: z.string().optional(),
  CHECKSIX_ADMIN_PASSWORD: z.string().optional(),
  CHECKSIX_ADMIN_NAME: z.string().optional(),
  CHECKSIX_TRUSTED_PROXIES: z.coerce.number().int().min(0).max(MAX_PROXIES).default(0),
  CHECKSIX_DRAIN_MS: z.coerce.number().int().min(0).max(MAX_DRAIN_MS).default(0),
  CHECKSIX_LOG_LEVEL: z.enum(["debug", "info", "warn", "error", "silent"]).default("info"),
  CHECKSIX_URL: httpUrl.default("http://127.0.0.1:4600"),
  CHECKSIX_TOKEN: z.string().optional(),
});

export type Settings = ReturnType<typeof readSettings>;

export function readSettings(environment: Record<string, string | undefined> = process.env) {
  // Compose files and shells pass an unset variable as an empty one.
  const present = Object.fromEntries(Object.entries(environment).filter(([, value]) => value));
  const values = parse(environmentSchema, present);
  // Only the server checks these, so that a mistake in one cannot keep the command line from halting.
  const anyUnder = (prefix: string) => {
    const found = Object.entries(present).filter(([name]) => name.startsWith(prefix));
    return found.length > 0 ? Object.fromEntries(found) : undefined;
  };
  return {
    dataFolder: resolve(values.CHECKSIX_DATA),
    databaseUrl: values.CHECKSIX_DATABASE_URL,
    publicUrl: values.CHECKSIX_PUBLIC_URL,
    secret: values.CHECKSIX_SECRET,
    oldSecret: values.CHECKSIX_OLD_SECRET,
    signingKey: values.CHECKSIX_SIGNING_KEY,
    firstAdmin: {
      email: values.CHECKSIX_ADMIN_EMAIL,
      password: values.CHECKSIX_ADMIN_PASSWORD,
      name: values.CHECKSIX_ADMIN_NAME,
    },
    oidc: anyUnder("CHECKSIX_OIDC_"),
    slack: anyUnder("CHECKSIX_SLACK_"),
    trustedProxies: values.CHECKSIX_TRUSTED_PROXIES,
    drainMs: values.CHECKSIX_DRAIN_MS,
    logLevel: values.CHECKSIX_LOG_LEVEL,
    serverUrl: values.CHECKSIX_URL,
    token: values.CHECKSIX_TOKEN,
  };
}
