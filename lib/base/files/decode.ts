// Turns bytes, as people's editors and spreadsheets save them, into text with `\n` line ends.
import { setupProblem } from "@/lib/base/problem";

/** Enough to tell the encodings apart. */
const SNIFFED_BYTES = 8;

const NOT_TEXT: [signature: number[], what: string][] = [
  [[0x50, 0x4b, 0x03, 0x04], "a zip archive or a workbook. Unpack it, or save it as text"],
  [[0xd0, 0xcf, 0x11, 0xe0], "an Office document. Save it as text"],
  [[0x1f, 0x8b], "compressed with gzip. Unpack it, or pipe it through `gunzip`"],
  [[0x25, 0x50, 0x44, 0x46, 0x2d], "a PDF, not text"],
  [[0xff, 0xfe, 0x00, 0x00], "in UTF-32. Save it as UTF-8"],
  [[0x00, 0x00, 0xfe, 0xff], "in UTF-32. Save it as UTF-8"],
];

/** Called with no bytes at the end of the input. */
type Decode = (bytes?: Uint8Array) => string;

function decoding(encoding: string): Decode {
  const decoder = new TextDecoder(encoding);
  return (bytes) => decoder.decode(bytes, { stream: bytes !== undefined });
}

/** UTF-8, unless the first bytes outside ASCII are no UTF-8 at all: then it is what Excel on Windows saves. */
function utf8OrWindows(): Decode {
  const [utf8, windows] = [decoding("utf-8"), decoding("windows-1252")];
  let chosen: Decode | undefined;
  let undecided: Uint8Array = new Uint8Array();
  return (bytes) => {
    if (chosen) return chosen(bytes);
    const pending = bytes ? Buffer.concat([undecided, bytes]) : undecided;
    const first = pending.findIndex((byte) => byte > 0x7f);
    if (first < 0) return utf8(pending);
    // The first such character may be cut in two.
    if (bytes && pending.length - first < SNIFFED_BYTES) {
      undecided = pending.subarray(first);
      return utf8(pending.subarray(0, first));
    }
    chosen = /[\x80-\ufffc]/.test(Buffer.from(pending).toString()) ? utf8 : windows;
    return chosen(pending) + (bytes ? "" : chosen());
  };
}

function decoderFor(start: Uint8Array, name: string): Decode {
  const begins = (...signature: number[]) => signature.every((byte, index) => start[index] === byte);
  const foreign = NOT_TEXT.find(([signature]) => begins(...signature));
  if (foreign) throw setupProblem("not_text", `${name} is ${foreign[1]}.`);
  // Without a byte order mark, UTF-16 shows in the zero half of each ASCII character.
  if (begins(0xff, 0xfe) || (start[0] && start[1] === 0 && start[2])) return decoding("utf-16le");
  if (begins(0xfe, 0xff) || (start[0] === 0 && start[1] && start[3])) return decoding("utf-16be");
  if (start.subarray(0, SNIFFED_BYTES).includes(0)) throw setupProblem("not_text", `${name} is binary, not text.`);
  return utf8OrWindows();
}

type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

async function* decodeBytes(bytes: Bytes, name: string): AsyncGenerator<string> {
  let start: Uint8Array = new Uint8Array();
  let decode: Decode | undefined;
  for await (const chunk of bytes) {
    if (decode) {
      yield decode(chunk);
      continue;
    }
    start = Buffer.concat([start, chunk]);
    if (start.length < SNIFFED_BYTES) continue;
    decode = decoderFor(start, name);
    yield decode(start);
  }
  if (!decode) {
    decode = decoderFor(start, name);
    yield decode(start);
  }
  yield decode();
}

/** `name` is for messages. The result does not depend on where the chunks are cut. */
export async function* decodeText(bytes: Bytes, name: string): AsyncGenerator<string> {
  let afterReturn = false;
  for await (const text of decodeBytes(bytes, name)) {
    if (text === "") continue;
    const rest: string = afterReturn && text.startsWith("\n") ? text.slice(1) : text;
    afterReturn = rest.endsWith("\r");
    yield rest.replaceAll(/\r\n?/g, "\n");
  }
}
