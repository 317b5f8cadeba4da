import { z } from "zod";
import { readJsonOr } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import type { Settings } from "@/lib/base/settings";
import type { Service } from "@/lib/features/core";
import { reachFields } from "@/lib/features/fleet/people/reach";
import { ROLES } from "@/lib/features/fleet/people/roles";

const LOOPBACK_HOST = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Over plain HTTP, anyone on the path could supply the keys that identities are checked against. */
const issuerField = z
  .url({ protocol: /^https?$/, error: "must be an https:// address", abort: true })
  .refine(
    (url) => new URL(url).protocol === "https:" || LOOPBACK_HOST.test(new URL(url).hostname),
    "must be an https:// address",
  );

const grantSchema = z
  .strictObject({ role: z.enum(ROLES), ...reachFields })
  .refine(({ role, readsContent }) => role !== "admin" || readsContent !== false, "an admin always reads content");
export type Grant = z.infer<typeof grantSchema>;

const groupsField = z
  .string()
  .transform((text): unknown => readJsonOr(text, null))
  .pipe(z.record(z.string(), grantSchema, 'must be JSON, such as {"platform": {"role": "admin"}}'));

const settingsSchema = z.object({
  CHECKSIX_OIDC_ISSUER: issuerField,
  CHECKSIX_OIDC_CLIENT_ID: z.string(),
  CHECKSIX_OIDC_CLIENT_SECRET: z.string(),
  CHECKSIX_OIDC_GROUPS: groupsField.default({}),
  CHECKSIX_OIDC_GROUPS_CLAIM: z.string().default("groups"),
});

export interface SsoSettings {
  issuer: string;
  clientId: string;
  clientSecret: string;
  /** By the name of a group. */
  grants: Map<string, Grant>;
  groupsClaim: string;
}

/** Undefined where single sign-on is not set up. Reading them contacts nobody. */
export function readSsoSettings({ oidc }: Settings): SsoSettings | undefined {
  if (!oidc) return undefined;
  const values = parse(settingsSchema, oidc);
  return {
    issuer: values.CHECKSIX_OIDC_ISSUER,
    clientId: values.CHECKSIX_OIDC_CLIENT_ID,
    clientSecret: values.CHECKSIX_OIDC_CLIENT_SECRET,
    grants: new Map(Object.entries(values.CHECKSIX_OIDC_GROUPS)),
    groupsClaim: values.CHECKSIX_OIDC_GROUPS_CLAIM,
  };
}

export const ssoSettings: Service<SsoSettings | undefined> = {
  create({ settings, log }) {
    const sso = readSsoSettings(settings);
    if (sso?.grants.size === 0) log.warn("CHECKSIX_OIDC_GROUPS names no group, so single sign-on lets nobody in");
    return sso;
  },
};
