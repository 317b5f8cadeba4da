import clsx from "clsx";
import type { Key, ReactNode } from "react";
import { Card, type CardHeading } from "./card";

export interface Column<Row> {
  header: string;
  cell(row: Row): ReactNode;
  /** For figures. */
  right?: boolean;
  /** Left out on a phone. */
  wide?: boolean;
  /** A column of buttons: to the right, with a header that only screen readers get. */
  buttons?: boolean;
}

interface TableProps<Row> {
  label: string;
  rows: Row[];
  columns: (Column<Row> | false)[];
  keyOf(row: Row): Key;
  empty?: ReactNode;
}

/** For a cell with nothing to say. */
export const NONE = <span className="text-muted">–</span>;

/**
 * Text that may break anywhere lets a column shrink to one letter. With these, a column is as wide as its longest word,
 * up to a limit, and a wide screen gives a name one line.
 */
const WHOLE_WORDS =
  "[&_.wrap-anywhere]:wrap-break-word [&_td]:wrap-break-word [&_td]:max-w-[55vw] md:[&_td]:max-w-xl md:[&_[data-name]]:w-max md:[&_[data-name]]:max-w-72";

/** Put it in a `flush` card. */
export function Table<Row>({ label, rows, columns, keyOf, empty }: TableProps<Row>) {
  if (rows.length === 0) return empty;
  const shown = columns.filter((column) => column !== false);
  const lastOnPhone = shown.findLast(({ wide }) => !wide)?.header;
  const cellClass = ({ header, right, buttons, wide }: Column<Row>) =>
    clsx(
      "px-2 py-2 first:pl-4 last:pr-4",
      right || buttons ? "text-right" : "text-left md:[.text-right+&]:pl-6",
      wide && "max-md:hidden",
      header === lastOnPhone && "max-md:pr-4",
    );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a box that scrolls must be reachable by keyboard.
    <section aria-label={label} tabIndex={0} className="relative overflow-x-auto">
      <table className={clsx("w-full", WHOLE_WORDS)}>
        <thead>
          <tr>
            {shown.map((column) => (
              <th
                key={column.header}
                scope="col"
                className={clsx(cellClass(column), "whitespace-nowrap font-medium text-muted text-xs")}
              >
                <span className={clsx(column.buttons && "sr-only")}>{column.header}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} className="border-t align-baseline hover:bg-page">
              {shown.map((column) => (
                <td key={column.header} className={cellClass(column)}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

/** A card that holds only a table. */
export function TableCard<Row>({ title, description, actions, ...table }: CardHeading & TableProps<Row>) {
  return (
    <Card flush title={title} description={description} actions={actions}>
      <Table {...table} />
    </Card>
  );
}
