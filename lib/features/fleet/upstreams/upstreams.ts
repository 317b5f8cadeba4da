import type { Upstream as UpstreamRow } from "@/lib/base/db/types";
import { conflict, invalid, notFound, Problem } from "@/lib/base/problem";
import type { SealedValues } from "@/lib/ledger/keyring";
import { anyOf } from "@/lib/ledger/kinds";
import type { Actor } from "@/lib/ledger/leaf";
import type { View } from "@/lib/ledger/memory";
import type { Store } from "@/lib/ledger/store";
import { PROTOCOLS, type ProtocolName, protocolField, type UpstreamInput } from "./fields";
import { describeUpstream, type UpstreamSummary } from "./queries";

export interface Upstream extends Pick<UpstreamSummary, "name" | "protocol" | "baseUrl" | "provider"> {
  key: string | undefined;
}

const MAX_UPSTREAMS = 1000;
/** The end of an address that the protocol's own paths begin with. Providers print addresses with it and without. */
const OWN_PATH: Partial<Record<ProtocolName, RegExp>> = { azure: /\/openai(?:\/v1)?$/, gemini: /\/v1(?:beta|alpha)?$/ };
const PURPOSE = "upstream-key";

/** The key is bound to the address, so that editing the row cannot send it elsewhere. */
const seal = (store: Store, key: string, baseUrl: string): string => store.seal(PURPOSE, baseUrl, key);

export const sealedUpstreamKeys: SealedValues = async function* (db) {
  for (const { name, baseUrl: place, sealedKey: sealed } of await db.upstream.findMany()) {
    const save = (sealedKey: string) => db.upstream.update({ where: { name }, data: { sealedKey } });
    if (sealed) yield { credential: `the key of the ${name} upstream`, purpose: PURPOSE, place, sealed, save };
  }
};

export type StoredUpstream = UpstreamSummary & Pick<UpstreamRow, "sealedKey">;

export const upstreamsView: View<StoredUpstream[]> = {
  changedBy: anyOf("upstream.*", "secret.rotated"),
  async load(db) {
    const rows = await db.upstream.findMany({ orderBy: { name: "asc" } });
    return rows.map((row) => ({ ...describeUpstream(row), sealedKey: row.sealedKey }));
  },
};

/** Each key is decrypted once, and not for every request. */
const opened = new WeakMap<StoredUpstream, Upstream>();

export function openUpstream(store: Store, stored: StoredUpstream): Upstream {
  const { name, protocol, baseUrl, provider, sealedKey } = stored;
  const known = opened.get(stored);
  if (known) return known;
  const key = sealedKey === null ? undefined : store.unseal(PURPOSE, baseUrl, sealedKey);
  if (sealedKey !== null && key === undefined) {
    const message = `The key of the ${name} upstream cannot be decrypted, as happens when the server's secret is lost. An admin must enter it again.`;
    throw new Problem(403, "upstream_key_unreadable", message, { layer: "gateway" });
  }
  const upstream = { name, protocol, baseUrl, provider, key };
  opened.set(stored, upstream);
  return upstream;
}

export function setUpstream(store: Store, actor: Actor, name: string, input: UpstreamInput) {
  const { key, models, tags } = input;
  return store.writer.write(async (tx) => {
    const before = await tx.db.upstream.findUnique({ where: { name } });
    const protocol = protocolField.safeParse(input.protocol ?? before?.protocol ?? name).data;
    if (!protocol) throw invalid("protocol", `is required, unless the name is one of ${PROTOCOLS.join(", ")}`);
    if (!before && (await tx.db.upstream.count()) >= MAX_UPSTREAMS)
      throw conflict("too_many_upstreams", `There can be at most ${MAX_UPSTREAMS} upstreams.`);
    const [baseUrl, provider] = [input.baseUrl.replace(OWN_PATH[protocol] ?? "", ""), input.provider ?? protocol];
    // Otherwise anyone who can change the address could have the stored key sent to a server of their own.
    if (key === undefined && before?.sealedKey && before.baseUrl !== baseUrl)
      throw invalid("key", "must be given again when the address changes");
    const sealedKey = key === undefined ? (before?.sealedKey ?? null) : key && seal(store, key, baseUrl);
    const serves = { models: JSON.stringify(models), tags: JSON.stringify(tags) };
    const row = { name, protocol, baseUrl, provider, ...serves, sealedKey, updatedAt: tx.now, updatedBy: actor };
    await tx.db.upstream.upsert({ where: { name }, create: row, update: row });
    // Every viewer reads the ledger, and an address can name a private host or hold an account's id.
    const changes = { keyChanged: key !== undefined, addressChanged: before?.baseUrl !== baseUrl };
    tx.append({ kind: "upstream.set", actor, facts: { name, protocol, provider, models, tags, ...changes } });
    return describeUpstream(row);
  });
}

export function removeUpstream(store: Store, actor: Actor, name: string) {
  return store.writer.write(async (tx) => {
    const row = await tx.db.upstream.findUnique({ where: { name } });
    if (!row) throw notFound("upstream", name);
    await tx.db.upstream.delete({ where: { name } });
    const { protocol } = describeUpstream(row);
    tx.append({ kind: "upstream.removed", actor, facts: { name, protocol } });
    return { name, protocol };
  });
}
