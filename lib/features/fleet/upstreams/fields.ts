import { z } from "zod";
import { plainNameField } from "@/lib/rules/fields";

const PROTOCOLS = ["openai", "anthropic"] as const;
export type ProtocolName = (typeof PROTOCOLS)[number];

const MAX_URL_LENGTH = 2000;
/** A shorter key could not be masked in answers without garbling them. */
const MIN_KEY_LENGTH = 8;
const MAX_KEY_LENGTH = 4096;

const isBare = (text: string): boolean => {
  const { username, password, search, hash } = new URL(text);
  return !(username || password || search || hash);
};

export const protocolField = z.enum(PROTOCOLS);

export const upstreamSchema = z.strictObject({
  baseUrl: z
    .url({ protocol: /^https?$/, error: "must be an http or https URL", abort: true })
    .max(MAX_URL_LENGTH)
    .refine(isBare, "must hold no user, password, query or fragment. Give the provider's key as `key`")
    .transform((text) => new URL(text).href.replace(/[/?#]+$/, "")),
  /** Left out, the key stays as long as the address does. Null removes it. */
  key: z
    .string()
    .trim()
    .min(MIN_KEY_LENGTH, `must be at least ${MIN_KEY_LENGTH} characters`)
    .max(MAX_KEY_LENGTH)
    .regex(/^[\x21-\x7e]+$/, "must be printable ASCII with no spaces")
    .refine((key) => !/^c6[kt]_/.test(key), "is a Checksix key. Give the provider's key")
    .nullish(),
  provider: plainNameField.optional(),
});
export type UpstreamInput = z.output<typeof upstreamSchema>;
