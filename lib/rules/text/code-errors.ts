// An error in code, as a compiler, a test run or a traceback reports it.

/** A long output has its verdict at one end. */
const END_LENGTH = 2000;

const ERROR = /error|exception|traceback|panic|\bfail/i;
const PLACE = /\b(?:lines?|col|column) \d+|(?<=\.[a-z]{1,4})(?::\d+(?::\d+)?|\(\d+,\d+\))|^ {0,3}\d+ ?[:|]/gim;
/** Frames and listings of source are indented, numbered or marked. */
const SOURCE_LINE = /^(?:[ \t]{1,3}(?:at |File ")|\t| {4}| {0,3}\d+ ?[:|]|>|\(\d+ more lines).*/gm;
const INCIDENTAL = /\b0x[\da-f]+|\b\d+(?:\.\d+)? ?m?s\b|\b\d+ lines\b|\s+/gi;

/** What the error says, without what moves when the code around it is edited. Undefined for any other output. */
export function codeErrorIn(output: string): string | undefined {
  const ends = output.length > 2 * END_LENGTH ? wholeLinesAtEnds(output) : output;
  if (!ERROR.test(ends) || ends.search(PLACE) < 0) return undefined;
  const said = ends.replace(SOURCE_LINE, "");
  return ERROR.test(said) ? said.replace(PLACE, "").replace(INCIDENTAL, "") : undefined;
}

function wholeLinesAtEnds(output: string): string {
  const [head, tail] = [output.slice(0, END_LENGTH), output.slice(-END_LENGTH)];
  return head.slice(0, head.lastIndexOf("\n") + 1) + tail.slice(tail.indexOf("\n") + 1);
}
