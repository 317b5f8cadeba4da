import type { Upstream as UpstreamRow } from "@/lib/base/db/types";
import { invalid, notFound, Problem } from "@/lib/base/problem";
import type { SealedValues } from "@/lib/ledger/keyring";
import { anyOf } from "@/lib/ledger/kinds";
import type { Actor } from "@/lib/ledger/leaf";
import type { View } from "@/lib/ledger/memory";
import type { Store } from "@/lib/ledger/store";
import type { ProtocolName, UpstreamInput } from "./fields";
import { describeUpstream } from "./queries";

export interface Upstream {
  baseUrl: string;
  provider: string;
  key: string | undefined;
}

const PURPOSE = "upstream-key";

/** The key is bound to the address, so that editing the row cannot send it elsewhere. */
const seal = (store: Store, key: string, baseUrl: string): string => store.seal(PURPOSE, baseUrl, key);

function unseal(store: Store, { protocol, baseUrl }: UpstreamRow, sealedKey: string): string {
  const key = store.unseal(PURPOSE, baseUrl, sealedKey);
  if (key !== undefined) return key;
  const message = `The key of the ${protocol} upstream cannot be decrypted, as happens when the server's secret is lost. An admin must enter it again.`;
  throw new Problem(403, "upstream_key_unreadable", message, { layer: "gateway" });
}

export const sealedUpstreamKeys: SealedValues = async function* (db) {
  for (const { protocol, baseUrl: place, sealedKey: sealed } of await db.upstream.findMany()) {
    const save = (sealedKey: string) => db.upstream.update({ where: { protocol }, data: { sealedKey } });
    if (sealed) yield { credential: `the key of the ${protocol} upstream`, purpose: PURPOSE, place, sealed, save };
  }
};

const upstreamsView: View<UpstreamRow[]> = {
  changedBy: anyOf("upstream.*", "secret.rotated"),
  load: (db) => db.upstream.findMany(),
};

/** Each row is decrypted once, and not for every request. */
const unsealed = new WeakMap<UpstreamRow, Upstream>();

export async function upstreamFor(store: Store, protocol: ProtocolName): Promise<Upstream> {
  const row = (await store.writer.view(upstreamsView)).find((upstream) => upstream.protocol === protocol);
  if (!row) {
    const message = `No ${protocol} upstream is set. An admin sets one on the Upstreams screen, or with PUT /v1/upstreams/${protocol}.`;
    throw new Problem(403, "upstream_not_set", message, { layer: "gateway" });
  }
  const { baseUrl, provider, sealedKey } = row;
  const upstream = unsealed.get(row) ?? {
    baseUrl,
    provider,
    key: sealedKey === null ? undefined : unseal(store, row, sealedKey),
  };
  unsealed.set(row, upstream);
  return upstream;
}

export function setUpstream(store: Store, actor: Actor, protocol: ProtocolName, input: UpstreamInput) {
  const { baseUrl, key, provider = protocol } = input;
  return store.writer.write(async (tx) => {
    const before = await tx.db.upstream.findUnique({ where: { protocol } });
    // Otherwise anyone who can change the address could have the stored key sent to a server of their own.
    if (key === undefined && before?.sealedKey && before.baseUrl !== baseUrl)
      throw invalid("key", "must be given again when the address changes");
    const sealedKey = key === undefined ? (before?.sealedKey ?? null) : key && seal(store, key, baseUrl);
    const row = { protocol, baseUrl, provider, sealedKey, updatedAt: tx.now, updatedBy: actor };
    await tx.db.upstream.upsert({ where: { protocol }, create: row, update: row });
    // Every viewer reads the ledger, and an address can name a private host or hold an account's id.
    const changes = { keyChanged: key !== undefined, addressChanged: before?.baseUrl !== baseUrl };
    tx.append({ kind: "upstream.set", actor, facts: { protocol, provider, ...changes } });
    return describeUpstream(row);
  });
}

export function removeUpstream(store: Store, actor: Actor, protocol: ProtocolName) {
  return store.writer.write(async (tx) => {
    const { count } = await tx.db.upstream.deleteMany({ where: { protocol } });
    if (count === 0) throw notFound("upstream", protocol);
    tx.append({ kind: "upstream.removed", actor, facts: { protocol } });
    return { protocol };
  });
}
