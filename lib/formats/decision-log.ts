// The rows of a decision log, in CSV or JSON Lines, as people save them.
import { pipeline } from "node:stream";
import { CsvError, parse } from "csv-parse";
import { parse as parseAtOnce } from "csv-parse/sync";
import { jsonRecords } from "@/lib/base/files/json-records";
import { type Input, type Line, MAX_RECORD_LENGTH, openInput, peek, textLines } from "@/lib/base/files/read";
import { isObject } from "@/lib/base/json";
import { setupProblem } from "@/lib/base/problem";

export const REQUIRED_COLUMNS = ["agent", "peer", "point", "choice", "anticipates"] as const;
const DELIMITERS = [",", ";", "\t", "|"];
const MAX_LINES_BEFORE_HEADER = 20;
/** An object, or an array of them. A file is CSV unless such a line comes before any header. */
const JSON_START = /^\s*(\[\s*)?(\{\s*("|$)|\[\s*$)/;

type LogRow = { line: number } & ({ fields: Map<string, string>; fault?: never } | { fault: string });

const columnName = (text: string): string => text.toLowerCase().replaceAll(/[^a-z0-9]/g, "");
const tidy = (text: string): string => text.trim().normalize();

const dialectOf = (delimiter: string) => ({ delimiter, trim: delimiter !== "\t", relax_column_count: true });

interface Header {
  line: number;
  delimiter: string;
  columns: string[];
  missing: string[];
}

/** The line as a header, under each delimiter. */
const headersIn = ({ number, text }: Line): Header[] =>
  DELIMITERS.map((delimiter) => {
    const [cells = []] = parseAtOnce(text, { ...dialectOf(delimiter), skip_records_with_error: true });
    const columns = cells.map(columnName);
    return { line: number, delimiter, columns, missing: REQUIRED_COLUMNS.filter((name) => !columns.includes(name)) };
  });

function noHeader(name: string, tried: Header[]): Error {
  const wanted = `A decision log is CSV or JSON Lines with ${REQUIRED_COLUMNS.join(", ")} and, if you have it, at.`;
  const [nearest] = tried.toSorted((a, b) => a.missing.length - b.missing.length);
  const cause = !nearest
    ? "is empty"
    : nearest.missing.length === REQUIRED_COLUMNS.length
      ? "has no header row"
      : `has no column ${nearest.missing.join(" or ")} in its header, on line ${nearest.line}`;
  return setupProblem("bad_decision_log", `${name} ${cause}. ${wanted}`);
}

/** Reads past any title, up to the line that names every column. */
async function readHeader(name: string, lines: AsyncIterator<Line>): Promise<Header> {
  const tried: Header[] = [];
  while (tried.length < MAX_LINES_BEFORE_HEADER * DELIMITERS.length) {
    const { done, value: line } = await lines.next();
    if (done) break;
    if (line.text.trim() !== "") tried.push(...headersIn(line));
    const header = tried.find(({ missing }) => missing.length === 0);
    if (!header) continue;
    const twice = REQUIRED_COLUMNS.find(
      (column) => header.columns.indexOf(column) < header.columns.lastIndexOf(column),
    );
    if (twice) throw setupProblem("bad_decision_log", `${name} has two columns named ${twice}. Remove one.`);
    return header;
  }
  throw noHeader(name, tried);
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

async function* csvRows(input: Input): AsyncGenerator<LogRow> {
  const lines = textLines(input);
  const header = await readHeader(input.name, lines);
  /** The line of each row that waits to be read, and last of the row that the parser is in. */
  const starts = [header.line + 1];
  const parser = parse({
    ...dialectOf(header.delimiter),
    max_record_size: MAX_RECORD_LENGTH,
    on_record(cells, info) {
      starts.push(header.line + info.lines + 1);
      return cells;
    },
  });
  async function* text() {
    for await (const { text } of lines) yield `${text}\n`;
  }
  try {
    // A failure anywhere in the pipeline is thrown by the reading of its end.
    for await (const cells of pipeline(text(), parser, () => {})) {
      const row = rowOf(header, starts.shift() ?? 0, cells);
      if (row) yield row;
    }
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const cure = 'Close it, or put quotes around the field and double each one within, as in "5"" pipe".';
    throw setupProblem(
      "bad_decision_log",
      `Line ${starts.at(-1)} of ${input.name} has a quote that is out of place. ${cure}`,
    );
  }
}

function jsonRow(line: number, value: unknown): LogRow {
  if (!isObject(value)) return { line, fault: "is not an object" };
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

export async function* readLogRows(path: string): AsyncGenerator<LogRow> {
  const [lines, input] = await peek(openInput(path), MAX_LINES_BEFORE_HEADER);
  const start = lines.map(String).find((text) => JSON_START.test(text) || /anticipates/i.test(text));
  if (!JSON_START.test(start ?? "")) return yield* csvRows(input);
  for await (const record of jsonRecords(input)) yield "value" in record ? jsonRow(record.line, record.value) : record;
}
