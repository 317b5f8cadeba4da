import { createHmac, randomBytes } from "node:crypto";
import type { Settings } from "@/lib/common/settings";
import { connect } from "@/lib/db/connect";
import { migrate } from "@/lib/db/migrate";
import { insertRows, readHead } from "@/lib/db/sql";
import type { Client, StoreLocation } from "@/lib/db/types";
import { Writer } from "./writer";

/** An open store: what every operation takes first. */
export interface Store {
  /** For reads. Writes go through the writer. */
  readonly db: Client;
  readonly writer: Writer;
  now(): number;
  /** A key for one purpose, the same on every core of this store. */
  keyFor(purpose: string): Buffer;
  close(): Promise<void>;
}

export type StoreOptions = StoreLocation & Partial<Pick<Settings, "secret">> & { now?: () => number };

/** Kept in the store unless CHECKSIX_SECRET is set, so that a second core needs nothing but the database. */
async function storedSecret(db: Client): Promise<string> {
  const read = () => db.setting.findUnique({ where: { name: "secret" } });
  const existing = await read();
  if (existing) return existing.value;
  const fresh = { name: "secret", value: randomBytes(32).toString("hex") };
  await insertRows(db, "Setting", [fresh], { key: ["name"], update: {} });
  return ((await read()) ?? fresh).value;
}

export async function openStore({ now = Date.now, ...options }: StoreOptions): Promise<Store> {
  await migrate(options);
  const db = await connect(options, "write");
  const secret = options.secret ?? (await storedSecret(db));
  const writer = new Writer(db, await readHead(db), now);
  const keys = new Map<string, Buffer>();
  return {
    db,
    writer,
    now,
    keyFor(purpose) {
      const key = keys.get(purpose) ?? createHmac("sha256", secret).update(purpose).digest();
      keys.set(purpose, key);
      return key;
    },
    async close() {
      await writer.idle();
      await db.$disconnect();
    },
  };
}
