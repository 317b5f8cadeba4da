import { TripSummary } from "@/components/halts/trip-summary";
import { Card, CardLink } from "@/components/ui/card";
import { withQuery } from "@/components/ui/links";
import type { Trip } from "@/lib/features/kill-switch/halts/trip-answers";

export function TripsCard({ agent, trips }: { agent: string; trips: Trip[] }) {
  return (
    <Card
      title="Latest trips"
      description="When a saved tripwire halted an agent, or in rehearsal would have."
      actions={<CardLink href={withQuery("/ledger", { kind: "tripwire", agent })}>All trips</CardLink>}
    >
      {trips.length === 0 && <p className="text-muted">None has tripped. A backtest shows when they would have.</p>}
      <div className="flex flex-col gap-3">
        {trips.map((trip) => (
          <TripSummary key={trip.seq} trip={trip} showAgent={!agent} besideDraft />
        ))}
      </div>
    </Card>
  );
}
