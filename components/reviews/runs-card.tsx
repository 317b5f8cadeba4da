import { Card, CardLink } from "@/components/ui/card";
import { formatCount, plural } from "@/components/ui/format";
import { NameLink } from "@/components/ui/link";
import { runPath, withQuery } from "@/components/ui/links";
import { Table } from "@/components/ui/table";
import { Time } from "@/components/ui/time";
import type { ReviewPage } from "@/lib/features/reviews/review-page";
import { nameOfFinding } from "@/lib/rules/finding-names";

/** The runs that a flag's repeats came from. */
export function RunsCard({ page: { row, runs, latestRuns } }: { page: ReviewPage }) {
  const findings = withQuery("/findings", { agent: row.agent, check: nameOfFinding(row), action: "flag" });
  const isPartial = runs > latestRuns.length;
  return (
    <Card
      flush
      title={`Its ${plural(runs, "run")}`}
      description={isPartial && `The latest ${formatCount(latestRuns.length)} are listed.`}
      actions={isPartial && <CardLink href={findings}>All flags of this check</CardLink>}
    >
      <div className="max-h-64 overflow-y-auto">
        <Table
          label="Runs with this flag"
          rows={latestRuns}
          keyOf={({ id }) => id}
          columns={[
            { header: "Run", cell: ({ id, name, seq }) => <NameLink href={runPath(id, seq)} name={name} /> },
            { header: "Steps", right: true, cell: ({ count }) => formatCount(count) },
            { header: "Latest", right: true, cell: ({ at }) => <Time at={at} /> },
          ]}
        />
      </div>
    </Card>
  );
}
