export const MAX_GONE_ROWS = 50;

/** `gone`: the server no longer lists it, as when someone has decided it. */
export type Placed<Row> = Row & { gone?: boolean };

/** Rows that are on screen keep their order, even those that have gone. A new row follows the one that the server put before it. */
export function arrange<Row extends { id: string; kind: string }>(
  shown: Placed<Row>[],
  fresh: Row[],
  cursor?: string,
): Placed<Row>[] {
  const freshById = new Map(fresh.map((row) => [row.id, row]));
  const rows: Placed<Row>[] = shown.map((row) => freshById.get(row.id) ?? { ...row, gone: true });
  let position = 0;
  for (const row of fresh) {
    const known = rows.indexOf(row);
    if (known >= 0) position = Math.max(position, known + 1);
    else {
      // A hold goes above every flag, even one that has gone.
      while (rows[position]?.gone && (row.kind !== "hold" || rows[position]?.kind === "hold")) position += 1;
      rows.splice(position++, 0, row);
    }
  }
  const dropped = rows.filter(({ id, gone }) => gone && id !== cursor).slice(0, -MAX_GONE_ROWS);
  return rows.filter((row) => !dropped.includes(row));
}
