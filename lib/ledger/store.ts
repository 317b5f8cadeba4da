import { createHmac, hash } from "node:crypto";
import { setupProblem } from "@/lib/common/problem";
import type { Settings } from "@/lib/common/settings";
import { connect } from "@/lib/db/connect";
import { migrate } from "@/lib/db/migrate";
import { readSetting } from "@/lib/db/settings";
import { readHead } from "@/lib/db/sql";
import type { Client, StoreLocation } from "@/lib/db/types";
import { sharedSecret } from "./shared-secret";
import { Writer } from "./writer";

/** An open store: what every operation takes first. */
export interface Store {
  /** For reads. Writes go through the writer. */
  readonly db: Client;
  readonly writer: Writer;
  now(): number;
  /** A key for one purpose, the same on every core of this store. */
  keyFor(purpose: string): Buffer;
  /** Tells texts apart, and confirms no guess to anyone without the store's secret. */
  digest(purpose: string, text: string): string;
  close(): Promise<void>;
}

/** About 128 bits. Cut short, a hash of key and text cannot be extended, and it costs a quarter of an HMAC. */
const DIGEST_LENGTH = 22;

export type StoreOptions = StoreLocation & Partial<Pick<Settings, "secret">> & { now?: () => number };

/** Left in a SQLite store that was moved. Halting or serving that copy would reach nobody, and fork the ledger. */
export const MOVED_MARK = "moved-to-postgresql";

async function refuseIfMoved(db: Client): Promise<void> {
  if ((await readSetting(db, MOVED_MARK)) === undefined) return;
  throw setupProblem("store_moved", "This store was moved to PostgreSQL. Set CHECKSIX_DATABASE_URL.");
}

export async function openStore({ now = Date.now, ...options }: StoreOptions): Promise<Store> {
  await migrate(options);
  const db = await connect(options, "write");
  const secret = await refuseIfMoved(db)
    .then(() => sharedSecret(db, options.secret))
    .catch(async (error) => {
      await db.$disconnect();
      throw error;
    });
  const writer = new Writer(db, await readHead(db), now);
  const digestKey = createHmac("sha256", secret).update("digests").digest("hex");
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
    digest: (purpose, text) => hash("sha256", `${digestKey} ${purpose} ${text}`, "base64url").slice(0, DIGEST_LENGTH),
    async close() {
      await writer.idle();
      await db.$disconnect();
    },
  };
}
