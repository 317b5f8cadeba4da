// The rows of a decision log, in CSV or JSON Lines, as people save them.
import { parse } from "csv-parse/sync";
import { jsonRecords } from "@/lib/base/files/json-records";
import { type Line, nameOfFile, readLines } from "@/lib/base/files/read";
import { setupProblem } from "@/lib/base/problem";

export const REQUIRED_COLUMNS = ["agent", "peer", "point", "choice", "anticipates"] as const;
const DELIMITERS = [",", ";", "\t", "|"];
const MAX_LINES_BEFORE_HEADER = 20;
/** A quoted field may hold line ends, but a stray quote must not swallow the file. */
const MAX_LINES_PER_ROW = 20;

export type LogRow = { line: number } & ({ fields: Map<string, string>; fault?: never } | { fault: string });

const columnName = (text: string): string => text.toLowerCase().replaceAll(/[^a-z0-9]/g, "");
const tidy = (text: string): string => text.trim().normalize();

/** Nothing, while a quote is open. */
function cellsOf(text: string, delimiter: string): string[] | undefined {
  if (!text.includes('"')) return text.split(delimiter);
  try {
    return parse(text, { delimiter, relax_quotes: true, ltrim: delimiter !== "\t" })[0];
  } catch {
    return undefined;
  }
}

interface Header {
  delimiter: string;
  columns: string[];
  missing: string[];
}

function headerIn(text: string): Header {
  const readings = DELIMITERS.map((delimiter) => {
    const columns = (cellsOf(text, delimiter) ?? []).map(columnName);
    return { delimiter, columns, missing: REQUIRED_COLUMNS.filter((name) => !columns.includes(name)) };
  });
  return readings.reduce((best, next) => (next.missing.length < best.missing.length ? next : best));
}

function noHeader(name: string, lines: Line[]): Error {
  const wanted = `A decision log is CSV or JSON Lines with ${REQUIRED_COLUMNS.join(", ")} and, if you have it, at.`;
  const [nearest] = lines
    .map(({ number, text }) => ({ number, ...headerIn(text) }))
    .sort((a, b) => a.missing.length - b.missing.length);
  const cause = !nearest
    ? "is empty"
    : nearest.missing.length === REQUIRED_COLUMNS.length
      ? "has no header row"
      : `has no column ${nearest.missing.join(" or ")} in its header, on line ${nearest.number}`;
  return setupProblem("bad_decision_log", `${name} ${cause}. ${wanted}`);
}

function rowOf({ columns }: Header, line: number, cells: string[]): LogRow | undefined {
  const values = cells.map(tidy);
  const isHeader = REQUIRED_COLUMNS.every((name) => columnName(values[columns.indexOf(name)] ?? "") === name);
  if (isHeader || values.every((value) => value === "")) return undefined;
  const tooFew = REQUIRED_COLUMNS.some((name) => columns.indexOf(name) >= values.length);
  if (tooFew || values.slice(columns.length).some((value) => value !== ""))
    return { line, fault: `does not have the ${columns.length} fields of the header, but ${values.length}` };
  return { line, fields: new Map(columns.map((column, index) => [column, values[index] ?? ""])) };
}

/** Takes from `waiting` every row that is whole. With `final`, no more lines will come. */
function* takeRows(header: Header, waiting: Line[], final: boolean): Generator<LogRow> {
  for (let [first] = waiting; first; [first] = waiting) {
    const joined = (count: number) =>
      waiting
        .slice(0, count)
        .map(({ text }) => text)
        .join("\n");
    const count = 1 + waiting.findIndex((_, index) => cellsOf(joined(index + 1), header.delimiter));
    if (count === 0 && !final && waiting.length < MAX_LINES_PER_ROW) return;
    const row = count
      ? rowOf(header, first.number, cellsOf(joined(count), header.delimiter) ?? [])
      : { line: first.number, fault: "opens a quote that is never closed" };
    waiting.splice(0, row?.fault ? 1 : count);
    if (row) yield row;
  }
}

async function* csvRows(name: string, header: Header, lines: AsyncIterable<Line>): AsyncGenerator<LogRow> {
  const twice = REQUIRED_COLUMNS.find(
    (column) => header.columns.indexOf(column) !== header.columns.lastIndexOf(column),
  );
  if (twice) throw setupProblem("bad_decision_log", `${name} has two columns named ${twice}. Remove one.`);
  const waiting: Line[] = [];
  for await (const line of lines) {
    waiting.push(line);
    yield* takeRows(header, waiting, false);
  }
  yield* takeRows(header, waiting, true);
}

function jsonRow(line: number, value: unknown): LogRow {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return { line, fault: "is not an object" };
  const fields = new Map<string, string>();
  for (const [key, item] of Object.entries(value)) {
    const column = columnName(key);
    if (column === "options" && Array.isArray(item)) fields.set(column, String(item.length));
    else if (typeof item !== "object" || item === null) fields.set(column, tidy(String(item ?? "")));
    else if (REQUIRED_COLUMNS.some((name) => name === column))
      return { line, fault: `has a ${column} that is neither text nor a number` };
  }
  return { line, fields };
}

async function* jsonRows(read: Line[], rest: AsyncIterable<Line>): AsyncGenerator<LogRow> {
  async function* text() {
    let reached = 1;
    for (const lines of [read, rest]) {
      for await (const { number, text } of lines) {
        yield "\n".repeat(number - reached) + text;
        reached = number;
      }
    }
  }
  for await (const record of jsonRecords(text())) yield "value" in record ? jsonRow(record.line, record.value) : record;
}

export async function* readLogRows(path: string): AsyncGenerator<LogRow> {
  const [name, lines] = [nameOfFile(path), readLines(path)];
  const read: Line[] = [];
  while (read.length < MAX_LINES_BEFORE_HEADER) {
    const { done, value: line } = await lines.next();
    if (done) break;
    read.push(line);
    if (/^\s*(\[\s*)?(\{\s*("|$)|\[\s*$)/.test(line.text)) return yield* jsonRows(read, lines);
    const header = headerIn(line.text);
    if (header.missing.length === 0) return yield* csvRows(name, header, lines);
  }
  await lines.return(undefined);
  throw noHeader(name, read);
}
