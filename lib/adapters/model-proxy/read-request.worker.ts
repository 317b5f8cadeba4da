// All the work on a request's body.
import { estimateTokens } from "@checksix/sdk";
import { type Keying, MemoKeys } from "@/lib/adapters/memo-keys";
import type { Json } from "@/lib/base/json";
import { asBuffer } from "@/lib/base/pool/bytes";
import { type Packed, pack } from "@/lib/base/pool/packed";
import { defineTask } from "@/lib/base/pool/task";
import { parseJson } from "@/lib/base/wire/body";
import { withoutChecksixKeys, withoutProviderKey } from "@/lib/features/fleet/upstreams/provider-key";
import { isClientCall } from "@/lib/formats/conversation/item";
import { type Expectations, MAX_PARTS_PER_REPLY } from "@/lib/formats/providers/protocol";
import { PROTOCOLS, type ProtocolName } from "@/lib/formats/providers/protocols";
import { MAX_NAME_LENGTH } from "@/lib/rules/fields";
import type { Background } from "@/lib/rules/text/step-text";
import { backgroundOf } from "./background";
import type { Client } from "./conversation/client";
import { type Outline, outlineOf } from "./conversation/outline";
import { deliveryKeys } from "./withheld-items";

/** What a route says of its requests. */
export interface Endpoint {
  protocol: ProtocolName;
  /** What its path names. */
  model?: string;
  continues?: string;
}

interface RequestToRead extends Endpoint {
  body: Uint8Array;
  keying: Keying;
  client: Client;
  /** Which of them is used depends on the model. */
  providerKeys: string[];
  /** A secret has been lost, and with it the memos that know a conversation by its words. */
  relinks: boolean;
}

export interface ReadRequest {
  model: string | undefined;
  expects: Expectations;
  /** It names history that the provider keeps. */
  continues: boolean;
  /** An estimate, for a provider that reports none. */
  tokens: number;
  outline: Outline;
  background: Packed<Background>;
  /** Of the calls that the client itself puts in a stored conversation. */
  deliveryKeys: string[];
  /** The body to send, where it must differ from the client's. */
  masked?: Uint8Array;
  /** The one to try first. */
  rewritten?: Uint8Array;
}

export default defineTask("read-request", (input: RequestToRead): ReadRequest => {
  const { protocol, client, providerKeys, relinks } = input;
  const [keys, text] = [new MemoKeys(input.keying), asBuffer(input.body).toString()];
  const [judged, sent] = [
    providerKeys.reduce((masked, key) => withoutProviderKey(masked, key), text),
    withoutChecksixKeys(text),
  ];
  const stores = protocol === "storedItems";
  const body = stores && text === "" ? {} : (parseJson(judged === text ? input.body : Buffer.from(judged)) as Json);
  const request = PROTOCOLS[protocol].readRequest(body);
  request.continues ??= input.continues;
  const ownCalls = stores ? request.items.filter(isClientCall).slice(-MAX_PARTS_PER_REPLY) : [];
  return {
    model: (input.model ?? request.model)?.slice(0, MAX_NAME_LENGTH),
    expects: request.expects ?? {},
    continues: request.continues !== undefined,
    tokens: estimateTokens(body),
    outline: outlineOf(keys, request, body, client, relinks),
    background: pack(backgroundOf(request)),
    deliveryKeys: deliveryKeys(keys, { calls: ownCalls }),
    masked: sent === text ? undefined : Buffer.from(sent),
    rewritten: request.rewrite && Buffer.from(request.rewrite(sent)),
  };
});
