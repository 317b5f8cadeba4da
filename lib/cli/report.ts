import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { fetchAnswer } from "@/lib/base/call-core";
import { isKnownAbsent } from "@/lib/base/db/location";
import { isProblem, Problem } from "@/lib/base/problem";
import { readSettings } from "@/lib/base/settings";
import { serverTarget } from "./client";
import { withLocalStore } from "./local-store";
import { progressReporter } from "./progress";

interface Flags {
  from: string;
  to: string;
  json?: true;
  complete?: true;
}

const toStdout = (parts: AsyncIterable<string | Uint8Array>) => pipeline(parts, process.stdout, { end: false });

/** False if no server answers, and there is a store here to read in its place. */
async function printFromServer(query: Record<string, string>): Promise<boolean> {
  const { url, headers } = serverTarget();
  const path = `/v1/report?${new URLSearchParams(query)}`;
  const answer = await fetchAnswer(url, { method: "GET", path, headers }).catch((error) => {
    if (!isProblem(error) || error.code !== "core_unreachable" || isKnownAbsent(readSettings())) throw error;
    console.error(`${error.message} Reading the store instead.`);
  });
  if (!answer?.body) return false;
  await toStdout(answer.body).catch((cause) => {
    const message =
      "The report was cut short. Either the connection broke, or entries of the period were changed in the store and " +
      "the server would not sign. `checksix ledger verify` on the server tells which.";
    throw new Problem(502, "report_cut_short", message, { cause });
  });
  return true;
}

async function report({ from, to, json, complete }: Flags): Promise<void> {
  const { parse } = await import("@/lib/base/parse");
  const { reportQuerySchema } = await import("@/lib/features/records/reports/format");
  const asked = { from, to, format: json ? "json" : "html", ...(complete && { complete: "true" }) };
  const [query, settings] = [parse(reportQuerySchema, asked), readSettings()];
  if (settings.token && (await printFromServer(asked))) return;
  const { writeReport } = await import("@/lib/features/records/reports/write-report");
  await withLocalStore(({ db }) => toStdout(writeReport(db, settings, query, progressReporter("Read"))));
}

export function addReport(program: Command): void {
  program
    .command("report")
    .description(
      "Print a period's signed report for an auditor: from the server with CHECKSIX_TOKEN, else from the store",
    )
    .requiredOption("--from <time>", "its first day in UTC, such as 2026-01-01, or a time with its zone (required)")
    .requiredOption("--to <time>", "its last day or moment (required)")
    .option("--json", "JSON with proofs, in place of a page to print")
    .option("--complete", "put every leaf in the JSON, however long the period, to prove that nothing was left out")
    .action(report);
}
