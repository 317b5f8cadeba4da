import type { Db, Destination } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { notFound } from "@/lib/base/problem";
import type { SealedValues } from "@/lib/ledger/keyring";
import type { Store } from "@/lib/ledger/store";
import type { Severity } from "./alert";
import type { DestinationType } from "./answers";
import type { Attempt } from "./post";

/** One failure is weather. This many in a row is shown on screens and in `/healthz`. */
export const FAILING_AFTER_ATTEMPTS = 3;

export async function destinationById(db: Db, id: string): Promise<Destination> {
  const destination = await db.destination.findUnique({ where: { id } });
  if (!destination) throw notFound("destination", id);
  return destination;
}

export type ShownDestination = ReturnType<typeof shown>;

/** All that may leave the core. */
export function shown({ sealed, nextBeatAt, sendAt, type, tags, minSeverity, ...rest }: Destination) {
  return {
    ...rest,
    type: type as DestinationType,
    tags: fromStored<string[]>(tags),
    minSeverity: minSeverity as Severity,
    failing: rest.failures >= FAILING_AFTER_ATTEMPTS,
  };
}

/** A refusal loses a message for good, so it makes the destination failing at once. */
export async function noteAttempt(db: Db, id: string, { outcome, result }: Attempt, now: number): Promise<void> {
  const data =
    outcome === "delivered"
      ? { failures: 0, lastError: null, deliveredAt: now }
      : { failures: { increment: outcome === "refused" ? FAILING_AFTER_ATTEMPTS : 1 }, lastError: result };
  await db.destination.updateMany({ where: { id }, data });
}

export const takesAlerts = ({ type }: { type: string }): boolean => type !== "heartbeat" && type !== "feed";

const PURPOSE = "alert-destinations";

/** The address is a secret too: Slack's is all that it takes to post. */
export interface Secrets {
  url: string;
  /** PagerDuty's routing key, or a webhook's signing secret. */
  key: string;
  headers?: Record<string, string>;
}

export const seal = (store: Store, id: string, secrets: Secrets): string =>
  store.seal(PURPOSE, id, JSON.stringify(secrets));

/** Undefined when the stored text was changed, or moved from another row. */
export function unseal(store: Store, { id, sealed }: Destination): Secrets | undefined {
  const text = store.unseal(PURPOSE, id, sealed);
  return text === undefined ? undefined : fromStored(text);
}

export const sealedDestinations: SealedValues = async function* (db) {
  for (const { id, name, sealed } of await db.destination.findMany()) {
    const save = (resealed: string) => db.destination.update({ where: { id }, data: { sealed: resealed } });
    yield { credential: `the alert destination ${JSON.stringify(name)}`, purpose: PURPOSE, place: id, sealed, save };
  }
};
