// Undoes what hides words from a filter and not from a model: look-alike letters, invisible characters and escapes.
import { Buffer } from "node:buffer";
import { eachMatch, lastAtMost, matchAt, type Span } from "./spans";

const INVISIBLE = String.raw`\xad\u0300-\u036f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff`;
/** Accented Latin, small capitals, Greek, Cyrillic, odd spaces, letters in circles, ligatures and full-width forms. */
const LOOK_ALIKE = String.raw`\xa0\xc0-\u02af\u0391-\u0501\u1d00-\u1eff\u2000-\u200a\u202f\u2100-\u217f\u24b6-\u24e9\u3000\ua730\ua731\ufb00-\ufb06\uff01-\uff5e`;
/** Mathematical letters, letters in squares, and the invisible tag characters. */
const ASTRAL = String.raw`[\ud835\ud83c\udb40][\udc00-\udfff]`;
const ESCAPE = String.raw`&#?\w{2,8};|%[2-7][\dA-Fa-f]|%0[9ADad]|%[C-Fc-f][\dA-Fa-f](?:%[89ABab][\dA-Fa-f]){1,3}|\\(?:u[\dA-Fa-f]{4}|x[\dA-Fa-f]{2})`;
const INLINE_TAG = String.raw`<(?:\/?(?:[biu]|em|strong|wbr)\/?|span><\/span|!-- ?--)>`;
const DISGUISED = new RegExp(`[${INVISIBLE}${LOOK_ALIKE}]|${ASTRAL}|${ESCAPE}|${INLINE_TAG}`, "y");
/** Far quicker to search for. */
const MAY_BE_DISGUISED =
  /[&%<\\\xa0-\u2fff\u3000\u3164\ua730\ua731\ud835\ud83c\udb40\ufb00-\uff5e](?![\\"' ](?<=[&%<\\].))/g;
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
  if (found.startsWith("%")) return fold(Buffer.from(found.replaceAll("%", ""), "hex").toString());
  const digits = /^(?:&#x|\\+[ux])([\da-f]+)|^&#(\d+)/i.exec(found);
  if (!digits) return ENTITIES.get(found.slice(1, -1)) ?? found;
  const code = digits[1] ? Number.parseInt(digits[1], 16) : Number(digits[2]);
  return code <= 0x10ffff ? fold(String.fromCodePoint(code)) : found;
}

const MAX_REMEMBERED_FOLDS = 20_000;
const folds = new Map<string, string>();

interface Revealed {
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
  eachMatch(MAY_BE_DISGUISED, given, ({ index }) => {
    const found = matchAt(DISGUISED, given, index)?.[0];
    if (found === undefined) return;
    let plain = folds.get(found);
    if (plain === undefined) {
      plain = plainFor(found);
      folds.set(found, plain);
    }
    if (plain === found) return;
    // An escape that was itself escaped has more than one backslash.
    let start = index;
    while (found.startsWith("\\") && start > done && given[start - 1] === "\\") start--;
    text += given.slice(done, start) + plain;
    done = index + found.length;
    MAY_BE_DISGUISED.lastIndex = done;
    if (plain.length === done - start) return;
    revealedAt.push(text.length);
    givenAt.push(done);
  });
  const back = (position: number): number => {
    const index = lastAtMost(revealedAt, position);
    return Math.min(given.length, (givenAt[index] ?? 0) + position - (revealedAt[index] ?? 0));
  };
  return { text: text + given.slice(done), original: ({ start, end }) => ({ start: back(start), end: back(end) }) };
}

/**
 * Twelve ASCII characters in hex or in base64. There the top bit of each byte is clear, which rules out half the
 * alphabet at three places in four. So keys, hashes and images are passed over without being decoded.
 */
const ENCODED_TEXT = new RegExp(
  `(${"[2-7][0-9A-Fa-f]".repeat(12)})|${"[C-Za-f][A-HQ-Xg-nw-z0-3][ABEFIJMNQRUVYZcdghklopstwx014589][\\w+/-]".repeat(4)}`,
);
const HEX = /[\da-f]+/iy;
const BASE64 = /[\w+/-]+(?: ?\n[\w+/-]{20,}){0,2000}={0,2}/y;

/** The stretch of base64 or hex that begins within a word, if it stands for text. */
export function decodeFrom(text: string, word: Span): (Span & { decoded: string }) | undefined {
  const match = ENCODED_TEXT.exec(text.slice(word.start, word.end));
  if (!match) return undefined;
  const [start, isHex] = [word.start + match.index, match[1] !== undefined];
  const run = matchAt(isHex ? HEX : BASE64, text, start)?.[0] ?? "";
  return { start, end: start + run.length, decoded: Buffer.from(run, isHex ? "hex" : "base64").toString() };
}

const LEET = new Map(Object.entries({ 0: "o", 1: "i", 3: "e", 4: "a", 5: "s", 7: "t", "@": "a", $: "s" }));

const rotated = (code: number): number => {
  const place = (code | 0x20) - 0x61;
  return place < 0 || place > 25 ? code : code + (place < 13 ? 13 : -13);
};
const rot13 = (text: string): string => Buffer.from(Buffer.from(text).map(rotated)).toString();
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
