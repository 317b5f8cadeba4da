// All the work on the body of a tool list.
import { hash } from "node:crypto";
import { z } from "zod";
import { type Keying, MemoKeys } from "@/lib/adapters/memo-keys";
import { canonicalJson, type Json, type JsonObject, textOf } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { type Packed, pack, paged } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import { parseJson } from "@/lib/base/wire/body";
import { jsonField, MAX_LIST_LENGTH, nameField } from "@/lib/rules/fields";
import { beginningOf } from "@/lib/rules/text/cut";
import { findInjections } from "@/lib/rules/text/injection";

/** Of a description, this much is kept to show beside the one that replaces it. */
const MAX_KEPT_CHARS = 10_000;

export const toolListSchema = z.object({
  /** Anything that tells this server from the agent's others. */
  server: nameField,
  instance: nameField.optional(),
  tools: z.array(z.object({ name: z.string() }).catchall(jsonField)).max(MAX_LIST_LENGTH),
});

export interface ReadTool {
  name: string;
  definition: Packed<JsonObject>;
  description: string | undefined;
  readsLikeInjection: boolean;
  key: string;
  digest: string;
  /** Release 0.1.0 keyed its pins by the secret. Each is written anew when its tool is next listed. */
  oldKey: string;
  keyedDigest: string;
}

/** Not keyed by the server's secret, so that a change is noticed even if that is lost. */
const plainDigest = (value: Json): string => hash("sha256", canonicalJson(value), "base64url");

export default defineTask("read-tools", ({ body, keying }: { body: Uint8Array; keying: Keying }) => {
  const [{ server, instance, tools }, keys] = [parse(toolListSchema, parseJson(body)), new MemoKeys(keying)];
  const read = tools.map(({ _meta, ...tool }): ReadTool => {
    const [{ name, description }, text] = [tool, canonicalJson(tool)];
    return {
      name,
      definition: pack(tool),
      description: description === undefined ? undefined : beginningOf(textOf(description), MAX_KEPT_CHARS),
      readsLikeInjection: findInjections(text).length > 0,
      key: plainDigest(["tool", keying.agent, server, name]),
      digest: plainDigest(tool),
      oldKey: keys.keyOf("tool", server, name),
      keyedDigest: keys.keyOf(text),
    };
  });
  return { instance, tools: paged(read) };
});
