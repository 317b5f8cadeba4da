import { z } from "zod";
import { nameField, plainNameField, tagsField } from "@/lib/rules/fields";

export const PROTOCOLS = ["openai", "azure", "anthropic", "gemini"] as const;
export type ProtocolName = (typeof PROTOCOLS)[number];

const MAX_MODELS = 100;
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
  /** Left out, it stays as it is. That of a new upstream is then its name. */
  protocol: protocolField.optional(),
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
  /** Globs. Without any, it serves the models that no other upstream of its protocol names. */
  models: z.array(nameField).max(MAX_MODELS).default([]),
  /** With any, it serves only the agents that have one of them. */
  tags: tagsField.default([]),
  provider: plainNameField.optional(),
});
export type UpstreamInput = z.output<typeof upstreamSchema>;
