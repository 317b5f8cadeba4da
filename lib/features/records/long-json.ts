// A JSON object whose last field is a list of any length, with one item on each line.
// As it was written, it is read an item at a time. One that was formatted afresh is read whole.

import { MAX_RECORD_LENGTH } from "@/lib/base/files/read";
import { setupProblem } from "@/lib/base/problem";

const END = "]}";

/** Whole JSON, if the line is the first of such an object. Its list is then empty. */
export const closed = (line: string): string => (/^\{".*":\[$/s.test(line.trimEnd()) ? line + END : line);

interface Opening {
  json: string;
  listFollows: boolean;
}

export async function readOpening(lines: AsyncGenerator<string>): Promise<Opening> {
  let json: string = (await lines.next()).value ?? "";
  if (closed(json) !== json) return { json: closed(json), listFollows: true };
  for await (const line of lines) {
    json += line;
    if (json.length > MAX_RECORD_LENGTH)
      throw setupProblem("file_too_large", "A file this large verifies only as it was downloaded, unformatted.");
  }
  return { json, listFollows: false };
}

/** The JSON of each item that the opening did not hold. */
export async function* restOfList({ listFollows }: Opening, lines: AsyncIterable<string>, notWhole: () => Error) {
  if (!listFollows) return;
  let next: "item or end" | "item" | "end" | "nothing" = "item or end";
  for await (const given of lines) {
    const line = given.trim();
    if (!next.includes(line === END ? "end" : "item")) throw notWhole();
    next = line === END ? "nothing" : line.endsWith(",") ? "item" : "end";
    if (line !== END) yield next === "item" ? line.slice(0, -1) : line;
  }
  if (next !== "nothing") throw notWhole();
}
