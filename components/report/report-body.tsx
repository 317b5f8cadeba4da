import type { ReactNode } from "react";
import { Timeline } from "@/components/halts/timeline";
import { Card } from "@/components/ui/card";
import { Stat, Stats } from "@/components/ui/facts";
import { formatCount } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { TableCard } from "@/components/ui/table";
import { Code, Sentence } from "@/components/ui/text";
import { inUtc } from "@/lib/base/time";
import {
  describeLeftOut,
  type Report,
  type ReportList,
  type ReportTable,
  sectionsShown,
} from "@/lib/features/records/reports/format";

const shown = (value: string | number = "") =>
  typeof value === "number" ? formatCount(value) : <Sentence className="wrap-break-word!">{value}</Sentence>;

function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section aria-label={title} className="mt-3 flex flex-col gap-3">
      <h2 className="font-semibold text-lg tracking-tight">{title}</h2>
      {children}
    </section>
  );
}

function Figures({ title, columns, rows }: ReportTable) {
  if (rows.length === 0) return null;
  return (
    <TableCard
      title={title}
      label={title}
      rows={[...rows.entries()]}
      keyOf={([index]) => index}
      columns={columns.map((header, index) => ({
        header,
        right: typeof rows[0]?.[index] === "number",
        cell: ([, row]) => shown(row[index]),
      }))}
    />
  );
}

function Lines(list: ReportList) {
  return (
    <Card flush title={<Sentence>{list.title}</Sentence>} description={describeLeftOut(list)}>
      <Timeline events={list.lines} timeOf={inUtc} />
    </Card>
  );
}

function Claims({ title, claims }: { title: string; claims: string[] }) {
  return (
    <Card title={title}>
      <ul className="flex list-disc flex-col gap-1 pl-4">
        {claims.map((claim) => (
          <li key={claim}>{claim}</li>
        ))}
      </ul>
    </Card>
  );
}

export function ReportBody({ report }: { report: Report }) {
  return (
    <>
      <p className="text-muted">
        From {inUtc(report.from)} to {inUtc(report.to)}, as it stood at {inUtc(report.madeAt)}. All times are in UTC.
      </p>
      {report.simulated && <Notice tone="warn">Everything in this report is simulated.</Notice>}
      {sectionsShown(report).map(({ id, title, note, figures, tables, lists }) => (
        <Part key={id} title={title}>
          <Stats>
            {figures.map(({ label, value }) => (
              <Stat key={label} label={label} value={shown(value)} />
            ))}
          </Stats>
          {note && <p className="max-w-3xl text-muted">{note}</p>}
          {tables.map((table) => (
            <Figures key={table.title} {...table} />
          ))}
          {lists.map((list) => (
            <Lines key={list.title} {...list} />
          ))}
        </Part>
      ))}
      {report.timelines.length > 0 && (
        <Part title="Timelines of the halts">
          {report.timelines.map((timeline) => (
            <Lines key={timeline.title} {...timeline} />
          ))}
        </Part>
      )}
      <Part title="Proof">
        <p>
          Both downloads verify with no store: <Code>checksix ledger verify FILE --key KEY</Code>
        </p>
        <Claims title="The JSON proves" claims={report.proves} />
        <Claims title="It does not prove" claims={report.doesNotProve} />
      </Part>
    </>
  );
}
