export const MAX_GONE_ROWS = 50;

/** `gone`: the server no longer lists it, as when someone has decided it. */
export type Placed<Row> = Row & { gone?: boolean };

/** Rows that are on screen keep their order, even those that have gone. A new row follows the one that the server put before it. */
export function arrange<Row extends { id: string }>(
  shown: Placed<Row>[],
  fresh: Row[],
  cursor?: string,
): Placed<Row>[] {
  const freshById = new Map(fresh.map((row) => [row.id, row]));
  const rows: Placed<Row>[] = shown.map((row) => freshById.get(row.id) ?? { ...row, gone: true });
  let position = 0;
  for (const row of fresh) {
    const known = rows.indexOf(row);
    while (known < 0 && rows[position]?.gone) position += 1;
    if (known < 0) rows.splice(position, 0, row);
    position = Math.max(position, known) + (known < 0 || known >= position ? 1 : 0);
  }
  const dropped = rows.filter(({ id, gone }) => gone && id !== cursor).slice(0, -MAX_GONE_ROWS);
  return rows.filter((row) => !dropped.includes(row));
}
