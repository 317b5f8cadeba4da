import { expect, onTestFinished, test } from "vitest";
import { DIALECTS, scratchStore } from "@/lib/testing/server";
import { connect } from "./connect";
import { isDatabaseError } from "./errors";
import { migrate } from "./migrate";
import { insertRows } from "./rows";

const settings = (count: number) => Array.from({ length: count }, (_, at) => ({ name: `name ${at}`, value: "?" }));

test.runIf(DIALECTS.includes("postgresql"))(
  "a change that nobody waited for fails the whole commit with its own cause, and the next commit works",
  async () => {
    const location = await scratchStore("postgresql");
    await migrate(location);
    const client = await connect(location, "write");
    onTestFinished(() => client.$disconnect());

    const failure = await client
      .$write(async (db) => {
        await insertRows(db, "Setting", settings(3));
        await insertRows(db, "Setting", settings(1));
        await insertRows(db, "Setting", [{ name: "later", value: "" }]);
      })
      .catch((error) => error);
    expect(isDatabaseError(failure)).toBe(true);
    expect(failure.message).toContain("duplicate key");
    expect(await client.setting.count()).toBe(0);

    // Every size of statement is used, and a read sees what was sent before it.
    const seen = await client.$write(async (db) => {
      await insertRows(db, "Setting", settings(191));
      return db.setting.count();
    });
    expect([seen, await client.setting.count()]).toEqual([191, 191]);
  },
);
