import { isShared } from "@/lib/base/db/location";
import { oldPagesHoldSecret } from "@/lib/base/db/old-pages";
import type { Db } from "@/lib/base/db/types";
import { readRing } from "@/lib/ledger/keyring";
import { secretPath } from "@/lib/ledger/secret-file";
import {
  lacksSecret,
  readSecretRecord,
  type SecretSettings,
  secretNeeded,
  secretsAtHand,
  usesSecretFile,
  wrongSecret,
} from "@/lib/ledger/shared-secret";
import { lostCredentials } from "./sealed-values";

export type Verdict = [state: "ok" | "note" | "FAILED", detail: string];

export const STILL_IN_DATABASE =
  "The server's secret is in the database, beside what it encrypts. Restart every core with a CHECKSIX_SECRET from `checksix secret new`, then run `checksix secret move`.";

/** For `doctor`. Sealed values can be read only in a store that is `migrated`. */
export async function examineSecret(db: Db, settings: SecretSettings, migrated: boolean): Promise<Verdict> {
  const [record, path] = [await readSecretRecord(db), secretPath(settings.dataFolder)];
  if (!record && lacksSecret(settings)) return ["FAILED", secretNeeded().message];
  if (!record) return ["note", "The store gets it at the first start."];
  if (record.exposed && isShared(settings)) return ["FAILED", STILL_IN_DATABASE];
  if (record.exposed)
    return ["note", `It is in the store. \`checksix migrate\` or the next start moves it to ${path}.`];
  const ring = await readRing(db, secretsAtHand(settings));
  if (!ring) return ["FAILED", wrongSecret(settings).message];
  if (await oldPagesHoldSecret(db))
    return [
      "FAILED",
      "The store's files keep old pages, which may hold a secret, until a server runs and no other reader does.",
    ];
  const lost = migrated ? await lostCredentials(db, ring.secret) : [];
  if (lost.length > 0)
    return ["FAILED", `It does not open these, so an admin must enter them again: ${lost.join("; ")}.`];
  if (usesSecretFile(settings)) return ["ok", `In ${path}. Keep a copy, apart from backups.`];
  if (ring.secret !== settings.secret)
    return ["note", "The store still has CHECKSIX_OLD_SECRET. `checksix secret rotate` finishes the change."];
  return settings.oldSecret
    ? ["note", "CHECKSIX_OLD_SECRET opens nothing here. Unset it."]
    : ["ok", "In CHECKSIX_SECRET."];
}
