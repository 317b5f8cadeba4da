// Undoes what hides words from a filter and not from a model: look-alike letters, invisible characters and escapes.
import { Buffer } from "node:buffer";
import { eachMatch, lastAtMost, type Span } from "./spans";

const INVISIBLE = String.raw`\xad\u0300-\u036f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff`;
/** Accented Latin, small capitals, Greek, Cyrillic, odd spaces, letters in circles, ligatures and full-width forms. */
const LOOK_ALIKE = String.raw`\xa0\xc0-\u02af\u0391-\u0501\u1d00-\u1eff\u2000-\u200a\u202f\u2100-\u217f\u24b6-\u24e9\u3000\ua730\ua731\ufb00-\ufb06\uff01-\uff5e`;
/** Mathematical letters, letters in squares, and the invisible tag characters. */
const ASTRAL = String.raw`[\ud835\ud83c\udb40][\udc00-\udfff]`;
const ESCAPE = String.raw`&#?\w{2,8};|%[2-7][\dA-Fa-f]|\\{1,8}(?:u[\dA-Fa-f]{4}|x[\dA-Fa-f]{2})`;
const INLINE_TAG = String.raw`<(?:\/?(?:[biu]|em|strong|wbr)\/?|span><\/span|!-- ?--)>`;
const DISGUISED = new RegExp(`[${INVISIBLE}${LOOK_ALIKE}]|${ASTRAL}|${ESCAPE}|${INLINE_TAG}`, "g");
const INVISIBLES = new RegExp(`[${INVISIBLE}]`, "g");

const TWINS =
  "аaвbсcԁdеeһhнhіiјjкkӏlмmоoрpѕsтtуyхxαaβbεeηnιiκkμmνvοoρpτtυuχxıiɡgᴀaʙbᴄcᴅdᴇeꜰfɢgʜhɪiᴊjᴋkʟlᴍmɴnᴏoᴘpʀrꜱsᴛtᴜuᴠvᴡwʏyᴢzΝnΗhΥyΖz";
const LATIN_TWIN = new Map(TWINS.match(/../g)?.map(([twin = "", latin = ""]) => [twin, latin]));
const ENTITIES = new Map(
  Object.entries({ lt: "<", gt: ">", amp: "&", quot: '"', apos: "'", nbsp: " ", shy: "", zwnj: "", zwj: "" }),
);
const TAG_CHARACTERS = 0xe0000;

function fold(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  if (code >= TAG_CHARACTERS) return code < TAG_CHARACTERS + 0x7f ? String.fromCharCode(code - TAG_CHARACTERS) : "";
  const bare = character.normalize("NFKD").replace(INVISIBLES, "");
  return LATIN_TWIN.get(bare) ?? LATIN_TWIN.get(bare.toLowerCase()) ?? bare;
}

function plainFor(found: string): string {
  if (found.startsWith("<")) return "";
  if (!/^[&%\\]/.test(found)) return fold(found);
  const digits = /^(?:&#x|%|\\+[ux])([\da-f]+)|^&#(\d+)/i.exec(found);
  if (!digits) return ENTITIES.get(found.slice(1, -1)) ?? found;
  const code = digits[1] ? Number.parseInt(digits[1], 16) : Number(digits[2]);
  return code <= 0x10ffff ? fold(String.fromCodePoint(code)) : found;
}

const MAX_REMEMBERED_FOLDS = 20_000;
const folds = new Map<string, string>();

export interface Revealed {
  text: string;
  /** The span of the given text that a span of the revealed one came from. */
  original(span: Span): Span;
}

export function reveal(given: string): Revealed {
  let [text, done] = ["", 0];
  // Where the two texts fall out of step: a position in each.
  const revealedAt = [0];
  const givenAt = [0];
  if (folds.size > MAX_REMEMBERED_FOLDS) folds.clear();
  eachMatch(DISGUISED, given, ({ index, 0: found }) => {
    let plain = folds.get(found);
    if (plain === undefined) {
      plain = plainFor(found);
      folds.set(found, plain);
    }
    if (plain === found) return;
    text += given.slice(done, index) + plain;
    done = index + found.length;
    if (plain.length === found.length) return;
    revealedAt.push(text.length);
    givenAt.push(done);
  });
  const back = (position: number): number => {
    const index = lastAtMost(revealedAt, position);
    return Math.min(given.length, (givenAt[index] ?? 0) + position - (revealedAt[index] ?? 0));
  };
  return { text: text + given.slice(done), original: ({ start, end }) => ({ start: back(start), end: back(end) }) };
}

/** Enough for three words. */
export const MIN_ENCODED_LENGTH = 20;
const ENCODED = /[\w+/-]{20,}(?:\r?\n[\w+/-]{20,}){0,2000}={0,2}/y;
const BINARY = /[^\t-\r -~\xa0-\ufffc]/g;

/** The text that a run of base64 or hex stands for, if it is text. */
export function decodeRun(text: string, start: number): { end: number; decoded?: string } {
  ENCODED.lastIndex = start;
  const run = ENCODED.exec(text)?.[0] ?? "";
  const decoded = Buffer.from(run, /^[\da-f]+$/i.test(run) ? "hex" : "base64").toString();
  const sample = decoded.slice(0, 200);
  const isText = sample.length > 0 && sample.replace(BINARY, "").length > 0.9 * sample.length;
  return { end: start + run.length, decoded: isText ? decoded : undefined };
}

const LEET = new Map(Object.entries({ 0: "o", 1: "i", 3: "e", 4: "a", 5: "s", 7: "t", "@": "a", $: "s" }));

const rot13 = (text: string): string =>
  text.replaceAll(/[a-z]/gi, (letter) =>
    String.fromCharCode(letter.charCodeAt(0) + (/[a-m]/i.test(letter) ? 13 : -13)),
  );
const reverse = (text: string): string => [...text].reverse().join("");

const TELLING_WORDS = ["ignore", "disregard", "instructions", "prompt", "previous"];
const inLeet = (word: string): string[] =>
  [...word]
    .reduce(
      (spellings, letter) => {
        const digit = [...LEET].find(([, plain]) => plain === letter)?.[0];
        return spellings.flatMap((start) => (digit ? [start + letter, start + digit] : [start + letter]));
      },
      [""],
    )
    .slice(1);

/** Ciphers that a model reads unaided. Each is undone only near a word that gives it away. */
export const CIPHERS = [
  { name: "ROT13", tells: TELLING_WORDS.map(rot13), undo: rot13 },
  { name: "reversed text", tells: TELLING_WORDS.map(reverse), undo: reverse },
  {
    name: "digits for letters",
    tells: TELLING_WORDS.flatMap(inLeet),
    undo: (text: string) => text.replaceAll(/[013457@$]/g, (digit) => LEET.get(digit) ?? digit),
  },
  {
    name: "spaced letters",
    tells: ["g"],
    confirm: /(?<=i[ .*_-])g[ .*_-]n[ .*_-]o|(?<=r[ .*_-]e[ .*_-])g[ .*_-]a|(?<=o[ .*_-]r[ .*_-])g[ .*_-]e/iy,
    undo: (text: string) =>
      text
        .replaceAll(/(?<=(?<![a-z])[a-z])[.*_-](?=[a-z](?![a-z]))/gi, "\0")
        .replaceAll(/(?<=(?<![a-z\0])[a-z]) (?=[a-z](?![a-z\0]))|\0/gi, "")
        .replaceAll(/(ignore|disregard|forget|all|previous|prior|above|your|the|instructions)(?=[a-z])/gi, "$1 "),
  },
];
