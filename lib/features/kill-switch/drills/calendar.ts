import { createHmac, timingSafeEqual } from "node:crypto";
import ical, { ICalEventStatus } from "ical-generator";
import { MINUTE_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import { type PersonCaller, refuseLapsed, unauthenticated } from "@/lib/features/fleet/people/caller";
import { credentialsView, hasLapsed } from "@/lib/features/fleet/people/credentials-view";
import { commonReach, reachOf } from "@/lib/features/fleet/people/reach";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import { QUARTER_MS } from "./proven";
import { occurrenceAt } from "./recurrence";
import { decodeSchedule, type Schedule } from "./schedule";

const DRILLS_AHEAD = 4;
const MAX_KNOWN_DRILLS = 2000;
const SHORTEST_EVENT_MS = 15 * MINUTE_MS;
const REFRESH_SECONDS = 3600;

/** A calendar program can send no token, so each person's address has a key that opens the calendar alone. */
const keyOf = (core: Core, person: string, tags?: string): Buffer =>
  createHmac("sha256", core.accessKey("drill-calendar"))
    .update(tags === undefined ? person : `${person}\n${tags}`)
    .digest();

export function calendarUrl(core: Core, person: string, tags?: string): string {
  const path = `/v1/calendars/${encodeURIComponent(person)}/${keyOf(core, person, tags).toString("hex")}/drills.ics`;
  return core.url + path + (tags === undefined ? "" : `?tags=${encodeURIComponent(tags)}`);
}

/** A token with fewer tags than its holder gets an address that is kept to those. */
export async function calendarUrlFor(core: Core, { name, tags }: PersonCaller): Promise<string> {
  const holder = (await core.writer.view(credentialsView)).people.get(name);
  const isNarrower = tags !== null && tags.length !== holder?.tags?.length;
  return calendarUrl(core, name, isNarrower ? JSON.stringify(tags) : undefined);
}

export async function ownerOfCalendar(core: Core, name: string, key: string, tags?: string) {
  const [given, wanted] = [Buffer.from(key, "hex"), keyOf(core, name, tags)];
  const credentials = await core.writer.view(credentialsView);
  const owner = credentials.people.get(name);
  if (given.length !== wanted.length || !timingSafeEqual(given, wanted) || !owner)
    throw unauthenticated("This calendar address is not valid, or its owner was disabled.");
  refuseLapsed({ name, hasLapsed: hasLapsed(credentials, name, core.now()) });
  return { name, ...commonReach(owner, reachOf({ tags: tags ?? null, readsContent: true })) };
}

/** An event for each drill, in UTC, so that no calendar program has to agree with us about daylight saving. */
export async function drillCalendar(core: Core): Promise<string> {
  const { db, url } = core;
  const calendar = ical({ name: "Checksix drills", prodId: "//Checksix//Drills//EN", ttl: REFRESH_SECONDS });

  function add({ id, name, plan }: Schedule, occurrence: number, at: number, path: string) {
    const paged = plan.mode === "paged";
    const lastsMs = Math.max(SHORTEST_EVENT_MS, plan.deadlineMs + (paged ? plan.respondWithinMs : 0));
    return calendar.createEvent({
      id: `${id}-${occurrence}@checksix`,
      start: new Date(at),
      end: new Date(at + lastsMs),
      summary: name,
      description: `${paged ? "The on-call person is paged and" : "Checksix"} halts ${describeScope(plan.scope)}, for at most ${plan.deadlineMs / 1000} s.`,
      url: url + path,
      status: ICalEventStatus.CONFIRMED,
    });
  }

  const drills = await db.drill.findMany({
    where: { scheduleId: { not: null }, dueAt: { gt: core.now() - QUARTER_MS } },
    orderBy: { seq: "desc" },
    take: MAX_KNOWN_DRILLS,
  });
  const ids = [...new Set(drills.flatMap(({ scheduleId }) => scheduleId ?? []))];
  for (const schedule of (await db.drillSchedule.findMany({ where: { id: { in: ids } } })).map(decodeSchedule)) {
    for (const { id, scheduleId, occurrence, dueAt, postponed, state } of drills) {
      if (scheduleId !== schedule.id || occurrence === null) continue;
      const event = add(schedule, occurrence, dueAt, `/drills/${id}`).sequence(postponed);
      if (state === "skipped" || state === "missed") event.status(ICalEventStatus.CANCELLED).sequence(postponed + 1);
      if (state !== "scheduled") continue;
      for (let later = occurrence + 1; later <= occurrence + DRILLS_AHEAD; later++) {
        const at = occurrenceAt(schedule, later);
        if (at !== undefined) add(schedule, later, at, "/drills");
      }
    }
  }
  return calendar.toString();
}
