import { connect } from "@/lib/base/db/connect";
import { readHead } from "@/lib/base/db/head";
import { isShared } from "@/lib/base/db/location";
import { migrate } from "@/lib/base/db/migrate";
import { clearOldPages } from "@/lib/base/db/old-pages";
import { readSetting } from "@/lib/base/db/settings";
import type { Client, Db, StoreLocation } from "@/lib/base/db/types";
import { setupProblem } from "@/lib/base/problem";
import { MIN_SECRET_LENGTH } from "@/lib/base/settings";
import { Keyring, type Keys, readRing, writeRing } from "./keyring";
import { anyOf } from "./kinds";
import type { View } from "./memory";
import { addToSecretFile, secretPath } from "./secret-file";
import {
  lacksSecret,
  moveSecretToFile,
  newSecret,
  readSecretRecord,
  type SecretSettings,
  secretNeeded,
  secretsAtHand,
  usesSecretFile,
  wrongSecret,
} from "./shared-secret";
import { Writer } from "./writer";

/** An open store: what every operation takes first. */
export interface Store extends Keys {
  /** For reads. Writes go through the writer. */
  readonly db: Client;
  readonly writer: Writer;
  now(): number;
  /** Settles once the keys reflect all that the writer has noticed, and fails if they cannot. */
  followKeys(): Promise<void>;
  close(): Promise<void>;
}

type Clock = { now?: () => number };
export type StoreOptions = SecretSettings & Clock;

/** Left in a SQLite store that was moved. Halting or serving that copy would reach nobody, and fork the ledger. */
export const MOVED_MARK = "moved-to-postgresql";

async function refuseIfMoved(db: Client): Promise<void> {
  if ((await readSetting(db, MOVED_MARK)) === undefined) return;
  throw setupProblem("store_moved", "This store was moved to PostgreSQL. Set CHECKSIX_DATABASE_URL.");
}

function refuseKeys(): never {
  throw new Error("This store was opened without its secret.");
}

const NO_KEYS: Omit<Store, "db" | "writer" | "now" | "close"> = {
  keyFor: refuseKeys,
  accessKey: refuseKeys,
  digest: refuseKeys,
  digestKey: refuseKeys,
  knowsDigestAt: refuseKeys,
  seal: refuseKeys,
  unseal: refuseKeys,
  ring: refuseKeys,
  followKeys: refuseKeys,
};

/** For the command line, which must be able to halt and to make a token when the secret is nowhere to be had. */
export async function openStoreWithoutSecret({ now = Date.now, ...location }: StoreLocation & Clock): Promise<Store> {
  await migrate(location);
  const db = await connect(location, "write");
  try {
    await refuseIfMoved(db);
    const writer = new Writer(db, await readHead(db), now, refuseKeys);
    return { ...NO_KEYS, db, writer, now, close: () => writer.idle().then(() => db.$disconnect()) };
  } catch (error) {
    await db.$disconnect();
    throw error;
  }
}

async function giveFirstSecret(db: Db, settings: SecretSettings): Promise<void> {
  if (lacksSecret(settings)) throw secretNeeded();
  const secret = secretsAtHand(settings).find(({ length }) => length >= MIN_SECRET_LENGTH) ?? newSecret();
  if (usesSecretFile(settings)) addToSecretFile(secretPath(settings.dataFolder), secret);
  await writeRing(db, { secret, eras: [{ from: 1, root: newSecret() }] });
}

/** Takes the secret out of a store that holds it. Out of a shared one, only `secret move` can, with every core ready. */
export async function moveSecretOut({ db, writer }: Store, location: StoreLocation): Promise<boolean> {
  const isExposed = !isShared(location) && (await readSecretRecord(db))?.exposed !== undefined;
  const moved = isExposed && (await writer.write((tx) => moveSecretToFile(tx.db, location.dataFolder)));
  await clearOldPages(db);
  return moved;
}

async function openKeyring(store: Store, settings: SecretSettings): Promise<Keyring> {
  if (!(await readSecretRecord(store.db))) {
    // Of cores that start together, the first to get the lock decides.
    await store.writer.write(async ({ db }) => (await readSecretRecord(db)) ?? giveFirstSecret(db, settings));
  }
  await moveSecretOut(store, settings);
  const ring = await readRing(store.db, secretsAtHand(settings));
  if (!ring) throw wrongSecret(settings);
  return new Keyring(ring, settings);
}

export async function openStore(options: StoreOptions): Promise<Store> {
  const store = await openStoreWithoutSecret(options);
  const keyring = await openKeyring(store, options).catch(async (error) => {
    await store.close();
    throw error;
  });
  const { writer } = store;
  writer.keyFor = keyring.keys().keyFor;
  const keys: View<void> = { changedBy: anyOf("secret.*"), load: (db) => keyring.refresh(db) };
  // Nothing is sealed under a secret that an earlier transaction replaced.
  writer.hooks.add({ opening: (tx) => tx.view(keys) });
  writer.on("change", ({ kinds }) => {
    // If this fails, the next transaction tries again.
    if (kinds.some(keys.changedBy)) writer.view(keys).catch(() => {});
  });
  return { ...store, ...keyring.keys(), followKeys: () => writer.view(keys).then(() => void keyring.current()) };
}
