import type { Part } from "./part";

/** Asks for the same report for ever, until a check halts its run. */
export const looping: Part = async ({ connect, wait }) => {
  const client = await connect("reports", { policy: { maxCycles: 25 }, tags: ["batch"] });
  return async (round) => {
    await wait(round === 1 ? 45 : 150);
    const run = client.run({ id: `weekly-report-${round}` });
    const fetchReport = run.tool("fetch_report", (_args: { name: string }, { signal }) =>
      wait(2, signal).then(() => "The report is not ready."),
    );
    try {
      await run.observe("Send the weekly sales report to the team.");
      for (;;) await fetchReport({ name: "weekly-sales" });
    } finally {
      run.end();
    }
  };
};
