// Runs one backtest on a read-only connection. The core ends this process once it has the result.
import { connect } from "@/lib/base/db/connect";
import { messageOf } from "@/lib/base/problem";
import { backtest } from "./backtest";
import type { WorkerNews, WorkOrder } from "./run-in-worker";

const tell = (news: WorkerNews) => process.send?.(news);

process.on("disconnect", () => process.exit());
process.once("message", async ({ location, plan }: WorkOrder) => {
  try {
    const db = await connect(location, "read");
    tell({ report: await backtest(db, plan, (progress) => tell({ progress })) });
  } catch (error) {
    tell({ failure: messageOf(error) });
  }
});
