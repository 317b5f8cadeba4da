import { expect, test } from "vitest";
import { arrange, MAX_GONE_ROWS } from "./arrange";

/** Capitals are holds. */
const rows = (ids: string) => [...ids].map((id) => ({ id, kind: id < "a" ? "hold" : "flag" }));
const after = (shown: string, fresh: string) =>
  arrange(rows(shown), rows(fresh))
    .map(({ id, gone }) => (gone ? `(${id})` : id))
    .join("");

test("rows keep their place, and new ones go where the server put them", () => {
  expect(after("bcd", "abcde")).toBe("abcde");
  expect(after("bcd", "be")).toBe("b(c)(d)e");
  expect(after("Abc", "Bc")).toBe("(A)B(b)c");
  expect(after("bcd", "dcbe")).toBe("bcde");
});

test("only so many rows that have gone are kept, and always the one under the cursor", () => {
  const shown = Array.from({ length: 80 }, (_, n) => ({ id: `${n}`, kind: "flag" }));
  const kept = arrange(shown, [], "0");
  expect([kept.length, kept[0].id]).toEqual([MAX_GONE_ROWS + 1, "0"]);
});
