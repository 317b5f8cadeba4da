"use client";
import { Badge, WatchedBadge } from "@/components/ui/badge";
import { ButtonLink } from "@/components/ui/button";
import { CardNote } from "@/components/ui/card";
import { formatCount, formatShare } from "@/components/ui/format";
import { Link, NameLink } from "@/components/ui/link";
import { withQuery } from "@/components/ui/links";
import { NONE, Table } from "@/components/ui/table";
import type { Calibration, CheckCalibration } from "@/lib/features/reviews/answers";
import { findingNamed } from "@/lib/rules/finding-names";

const CONCERNS = {
  mostly_wrong: <Badge tone="bad">mostly wrong</Badge>,
  never_fires: <Badge>never fires</Badge>,
  off: <Badge>off</Badge>,
};

/** A rare check must not read as one that never fires. */
export const share = (part: number, whole: number) =>
  whole === 0 ? NONE : part > 0 && part / whole < 0.001 ? "<0.1%" : formatShare(Math.min(1, part / whole), 1);

/** The policy editor, with the check or the rule drafted as shadow. */
export function softenPath(name: string, agent: string | undefined): string {
  const { check, code } = findingNamed(name);
  const patch = code === undefined ? { checks: { [check]: "shadow" } } : { shadowRule: code };
  return withQuery("/policy", { agent, patch: JSON.stringify(patch) });
}

type ChecksProps = { label: string } & Pick<Calibration, "checks" | "agent" | "range">;

export function ChecksTable({ label, checks, agent, range }: ChecksProps) {
  const count = (pick: (check: CheckCalibration) => number, action: string) => (row: CheckCalibration) =>
    pick(row) === 0 ? (
      NONE
    ) : (
      <Link href={withQuery("/findings", { check: row.check, agent, action, range })}>{formatCount(pick(row))}</Link>
    );
  return (
    <Table
      label={label}
      rows={checks}
      keyOf={({ check }) => check}
      empty={<CardNote>No check fired in this range.</CardNote>}
      columns={[
        {
          header: "Check",
          cell: ({ check, summary, concern, softened }) => (
            <>
              <code className="font-medium font-mono text-xs">{check}</code>{" "}
              {softened && concern !== "off" ? <Badge>now only recorded</Badge> : concern && CONCERNS[concern]}
              <p className="max-w-md text-muted text-xs max-md:hidden">{summary}</p>
            </>
          ),
        },
        { header: "Fired", right: true, cell: count(({ fired }) => fired, "any") },
        { header: "Of steps", right: true, cell: ({ fired, steps }) => share(fired, steps) },
        { header: "Shadow", right: true, wide: true, cell: count(({ shadow, watched }) => shadow + watched, "shadow") },
        { header: "Flagged", right: true, wide: true, cell: count(({ flagged }) => flagged, "flag") },
        { header: "Stopped", right: true, wide: true, cell: count(({ stopped }) => stopped, "stopped") },
        {
          header: "Agreed",
          right: true,
          cell: ({ agreement, confirmed, falseAlarms }) =>
            agreement === null ? (
              NONE
            ) : (
              <>
                {formatShare(agreement)}
                <p className="whitespace-nowrap text-muted text-xs">
                  {formatCount(confirmed)} of {formatCount(confirmed + falseAlarms)}
                </p>
              </>
            ),
        },
        { header: "Missed", right: true, wide: true, cell: ({ missed }) => (missed > 0 ? formatCount(missed) : NONE) },
        {
          header: "Loosen",
          buttons: true,
          wide: true,
          cell: ({ check, fired, canSoften, softened }) =>
            fired > 0 &&
            canSoften &&
            !softened && (
              <ButtonLink small href={softenPath(check, agent)} aria-label={`Loosen ${check}`}>
                Loosen
              </ButtonLink>
            ),
        },
      ]}
    />
  );
}

export function AgentsTable({ agents, range }: Calibration) {
  return (
    <Table
      label="Agents"
      rows={agents}
      keyOf={({ agent }) => agent}
      columns={[
        {
          header: "Agent",
          cell: ({ agent, watched }) => (
            <>
              <NameLink href={withQuery("/policy", { agent })} name={agent} /> {watched && <WatchedBadge />}
            </>
          ),
        },
        { header: "Runs", right: true, cell: ({ runs }) => formatCount(runs) },
        {
          header: "Halted",
          right: true,
          cell: ({ agent, halted }) =>
            halted === 0 ? (
              NONE
            ) : (
              <Link href={withQuery("/findings", { agent, action: "halt", range })}>{formatCount(halted)}</Link>
            ),
        },
        { header: "Share", right: true, cell: ({ halted, runs }) => share(halted, runs) },
      ]}
    />
  );
}
