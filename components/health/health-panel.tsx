"use client";
import { useQuery } from "@tanstack/react-query";
import { Check, CircleHelp, Minus, TriangleAlert } from "lucide-react";
import { usePerson } from "@/components/live/session";
import { useRoute } from "@/components/live/use-live";
import { isOpenTo, PLACES } from "@/components/shell/places";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Code, Prose } from "@/components/ui/text";
import { keyOf } from "@/lib/base/answer-fields";
import { type Health, healthSchema } from "@/lib/features/answers";

const CHECK_HEALTH_EVERY_MS = 3000;
const TIMEOUT_MS = 5000;

const PARTS: Record<keyof Health["parts"], { label: string; duty: string }> = {
  store: { label: "Store", duty: "Records steps. Without it, enforced agents stop." },
  scheduler: { label: "Scheduler", duty: "Runs drills, expiries and charts." },
  alerts: { label: "Alerts", duty: "Delivers pages and webhooks." },
  dashboard: { label: "Dashboard", duty: "These screens. Agents do not depend on them." },
};

const LOOKS = {
  ok: { tone: "good", icon: Check },
  failing: { tone: "bad", icon: TriangleAlert },
  off: { tone: "neutral", icon: Minus },
  unknown: { tone: "warn", icon: CircleHelp },
} as const;

/** A 503 still says which part is failing. Null means that the core gave no answer, so nothing is known. */
async function readHealth(): Promise<Health | null> {
  try {
    const response = await fetch("/healthz", { cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) });
    return healthSchema.parse(await response.json());
  } catch {
    return null;
  }
}

function Faults({ faults }: { faults: NonNullable<Health["parts"]["alerts"]["faults"]> }) {
  const [causes, person] = [useRoute("GET /v1/health/causes", {}).data?.causes, usePerson()];
  const closed = Object.values(PLACES).flatMap((places) => places.filter((place) => !isOpenTo(person, place)));
  return (
    <ul className="flex flex-col gap-1.5">
      {faults.map(({ job, text, screen }) => (
        <li key={job}>
          <p className="text-ink">
            {screen && !closed.some(({ href }) => href === screen) ? <Link href={screen}>{text}</Link> : text}.
          </p>
          {causes?.[job] ? (
            <Prose>{causes[job]}</Prose>
          ) : (
            <>
              The server’s log has the cause, under <Code>{job}</Code>.
            </>
          )}
        </li>
      ))}
    </ul>
  );
}

export function HealthPanel() {
  // It polls, since a failing store sends no change to follow.
  const { data: health } = useQuery({
    queryKey: ["health"],
    queryFn: readHealth,
    refetchInterval: CHECK_HEALTH_EVERY_MS,
    refetchIntervalInBackground: true,
  });
  const description =
    health === null
      ? "The core does not answer, so the state of each part is unknown."
      : "Each part of Checksix itself, reported apart.";
  return (
    <Card title="Health" description={description}>
      <dl className="grid gap-x-6 gap-y-3 sm:grid-cols-2 xl:grid-cols-4">
        {keyOf(PARTS).options.map((name) => {
          const { state = "unknown", detail, faults } = health?.parts[name] ?? {};
          return (
            <div key={name} className="min-w-0">
              <dt className="flex items-center gap-2 font-medium">
                {PARTS[name].label}{" "}
                {health === undefined ? <Badge>checking</Badge> : <Badge {...LOOKS[state]}>{state}</Badge>}
              </dt>
              <dd className="mt-0.5 text-muted text-xs">
                {faults ? <Faults key={detail} faults={faults} /> : <Prose>{detail ?? PARTS[name].duty}</Prose>}
                {state === "failing" && (name === "store" || name === "dashboard") && (
                  <p>
                    Read the server’s log, or run <Code>checksix doctor</Code> there. You can still halt at{" "}
                    <a href="/emergency" className="link">
                      the emergency page
                    </a>
                    .
                  </p>
                )}
              </dd>
            </div>
          );
        })}
      </dl>
    </Card>
  );
}
