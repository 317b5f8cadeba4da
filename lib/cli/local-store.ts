import { userInfo } from "node:os";
import { isKnownAbsent, isShared } from "@/lib/base/db/location";
import { setupProblem } from "@/lib/base/problem";
import { readSettings } from "@/lib/base/settings";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";

export function localActor(): Actor {
  try {
    return `local:${userInfo().username}`;
  } catch {
    // Containers often run under an id that has no name.
    return `local:${process.getuid?.()}`;
  }
}

/** Without `create`, a missing store is an error: halting or verifying a new, empty one would report a false success. */
export async function withLocalStore<Result>(
  work: (store: Store) => Promise<Result>,
  { create = false } = {},
): Promise<Result> {
  const settings = readSettings();
  if (!create && isKnownAbsent(settings)) {
    throw setupProblem(
      "no_store",
      `There is no store in ${settings.dataFolder}. Set CHECKSIX_DATA or CHECKSIX_DATABASE_URL as the server has it.`,
    );
  }
  const { openStoreWithoutSecret } = await import("@/lib/ledger/store");
  const store = await openStoreWithoutSecret(settings);
  try {
    if (!create && isShared(settings) && store.writer.size === 0) {
      throw setupProblem(
        "no_store",
        "The database that CHECKSIX_DATABASE_URL names holds no ledger. Set it as the server has it.",
      );
    }
    return await work(store);
  } finally {
    await store.close();
  }
}
