import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { sqliteStatements } from "./sqlite-statements";

test.each(["SELECT * FROM Pair", "SELECT a, b FROM Pair"])(
  "%s names its cells rightly after a migration reorders the columns",
  async (sql) => {
    const connection = new Database(":memory:");
    const { run } = sqliteStatements(connection);
    connection.exec("CREATE TABLE Pair (a, b); INSERT INTO Pair VALUES (1, 'two')");
    expect(await run(sql, [])).toEqual([{ a: 1, b: "two" }]);
    connection.exec("DROP TABLE Pair; CREATE TABLE Pair (b, a); INSERT INTO Pair VALUES ('two', 1)");
    expect(await run(sql, [])).toEqual([{ a: 1, b: "two" }]);
    connection.close();
  },
);
