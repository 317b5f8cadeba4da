"use client";
import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { useRef } from "react";
import { DownloadLink } from "@/components/ledger/download";
import { Button, ButtonLink } from "@/components/ui/button";
import { FILTER } from "@/components/ui/filters";
import { withQuery } from "@/components/ui/links";
import { Empty, Notice } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { useUrlParams } from "@/components/ui/use-url-params";
import { fetchJson } from "@/lib/base/call-core";
import { toIso } from "@/lib/base/time";
import { reportSchema } from "@/lib/features/records/reports/format";
import { ReportBody } from "./report-body";

type Period = { from: string; to: string };

const QUARTERS_BACK = [3, 2, 1, 0];

function quarterBefore(now: number, back: number) {
  const today = new Date(now);
  const month = 3 * (Math.floor(today.getUTCMonth() / 3) - back);
  const start = new Date(Date.UTC(today.getUTCFullYear(), month, 1));
  return {
    name: `Q${start.getUTCMonth() / 3 + 1} ${start.getUTCFullYear()}`,
    from: toIso(start.getTime()).slice(0, 10),
    to: toIso(Date.UTC(today.getUTCFullYear(), month + 3, 0)).slice(0, 10),
  };
}

const pathOf = (period: Period, format: string) => withQuery("/v1/report", { ...period, format });

function Made({ period }: { period: Period }) {
  const path = pathOf(period, "summary");
  const { data, error } = useQuery({
    queryKey: ["report", path],
    queryFn: async ({ signal }) => reportSchema.parse(await fetchJson("", { method: "GET", path }, signal)),
    // It reads every entry of its period, so it is made once for each visit.
    staleTime: "static",
    gcTime: 0,
    retry: false,
  });
  if (error) return <Notice tone="bad">{error.message}</Notice>;
  if (data) return <ReportBody report={data} />;
  return <Notice tone="waiting">Reading every entry of the period. Many millions take minutes.</Notice>;
}

export function ReportScreen({ now }: { now: number }) {
  const { params, hrefWith, set } = useUrlParams();
  const period = { from: params.get("from") ?? "", to: params.get("to") ?? "" };
  const dates = useRef<HTMLFormElement>(null);
  const isChosen = period.from !== "" && period.to !== "";
  return (
    <Page
      title="Quarter’s report"
      description="For an auditor. It holds nothing that agents were told, said or passed to tools."
      actions={
        isChosen && (
          <>
            <DownloadLink href={pathOf(period, "html")} filters={dates}>
              Page to print
            </DownloadLink>
            <DownloadLink href={pathOf(period, "json")} filters={dates}>
              JSON with proofs
            </DownloadLink>
          </>
        )
      }
    >
      <form
        key={params.toString()}
        ref={dates}
        aria-label="Period"
        action={(form) => set({ from: String(form.get("from")), to: String(form.get("to")) })}
        className="flex flex-wrap items-center gap-2 print:hidden"
      >
        {QUARTERS_BACK.map((back) => quarterBefore(now, back)).map(({ name, ...quarter }) => (
          <ButtonLink key={name} href={hrefWith(quarter)}>
            {name}
          </ButtonLink>
        ))}
        {(["from", "to"] as const).map((name) => (
          <label key={name} className="flex items-center gap-2 text-muted capitalize sm:ml-2">
            {name}
            <input
              type="date"
              name={name}
              required
              max="9999-12-30"
              defaultValue={period[name].slice(0, 10)}
              className={clsx(FILTER, "text-ink")}
            />
          </label>
        ))}
        <Button type="submit">Show</Button>
      </form>
      {isChosen ? <Made period={period} /> : <Empty title="Choose a quarter, or two dates">Days are in UTC.</Empty>}
    </Page>
  );
}
