// Runs one backtest on a read-only connection. The core ends this process once it has the result.
import { constants, setPriority } from "node:os";
import { messageOf } from "@/lib/base/problem";
import type { WorkerNews, WorkOrder } from "./run-in-worker";

const tell = (news: WorkerNews) => process.send?.(news);

setPriority(constants.priority.PRIORITY_LOW);
process.on("disconnect", () => process.exit());
process.once("message", async ({ location, plan }: WorkOrder) => {
  try {
    const [{ connect }, { backtest }] = await Promise.all([import("@/lib/base/db/connect"), import("./backtest")]);
    const db = await connect(location, "read");
    tell({ report: await backtest(db, plan, (progress) => tell({ progress })) });
  } catch (error) {
    tell({ failure: messageOf(error) });
  }
});
