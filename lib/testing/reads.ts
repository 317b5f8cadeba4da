import { vi } from "vitest";
import { Sql } from "@/lib/base/db/sql";

/** How many rows raw SQL reads in this process while the work runs. It does not see Prisma's queries. */
export async function countRowsRead(work: () => Promise<unknown>): Promise<number> {
  const spies = (["rows", "texts", "numbers"] as const).map((method) => vi.spyOn(Sql.prototype, method));
  try {
    await work();
    const results: unknown[][] = await Promise.all(spies.flatMap((spy) => spy.mock.results.map(({ value }) => value)));
    return results.reduce((sum, rows) => sum + rows.length, 0);
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
}
