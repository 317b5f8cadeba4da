// Tells `password = hashed(plain)` in a program from `password = hunter2` in a settings file. In doubt, it is the secret.
import { matchAt } from "./spans";

/** Names joined by dots or arrows, with what points to them. */
const PATH = /[*!@]{0,2}([A-Za-z_$][\w$]{0,60}(?:(?:[?!]?\.|->|::)#?[A-Za-z_$][\w$]{0,60}){0,12})/y;
/** Arguments, an index or a type's parameters: closed on the same line, or left open at its end. */
const BRACKETED =
  /(?:[([][^\n]{0,300}[)\]](?!\w)|\([^\n]{0,300}[,+]\s*\n|[([][{[]?\s*(?:\n|$)|<[\w, [\]]{1,80}>|->[{[])/y;
const ENDS_A_VALUE = /[!?]?[,;)}\]](?!\w)|[,;]\w+=|\s|$/y;
const ENDS_A_STATEMENT = /;|,\s*(?:\n|$)|\s*\}|\)|, \w+(?:: |=)| (?:[=&]|\|\|?|\?\??|&&) /y;
const NOTHING_OR_TYPE = /^(?:None|null|nil|undefined|[Tt]rue|[Ff]alse|str|bytes|[Ss]tring|boolean|number|unknown)$/;
const NAMES_A_SECRET = /(?:password|passwd|passphrase|pass|pwd|secret|token|key|hash)$/i;
const NAMES_A_TYPE = /^[A-Z]\w*(?:Str|String|Bytes|Array|Buffer|Like|Type|Field|Input|Schema)$/;
const OWN_FIELD = /\b(?:self|this)\.#?\w*$/;
const MIN_MEAN_WORD_LENGTH = 3;

/** A name that a programmer wrote is made of words, with one number at most. A random string is not. */
function isWritten(name: string): boolean {
  if (/\d\D+\d|\d{6}|[b-df-hj-np-tv-xz]{6}/.test(name)) return false;
  if (/^[$_]?(?:[a-z\d_]+|[A-Z\d_]+)$/.test(name)) return true;
  const words = name.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? [];
  const isSayable = (word: string) => word.length < 4 || /^(?:[A-Z]{4}$|[A-Z]?[a-z]*[aeiouy]|[AEIOU][a-z])/.test(word);
  return words.every(isSayable) && words.join("").length >= MIN_MEAN_WORD_LENGTH * words.length;
}

/** Whether the unquoted value at `start` is an expression, a variable or a type. `sign` stands between it and its name. */
export function isCode(text: string, start: number, sign: string): boolean {
  const [found = "", path = ""] = matchAt(PATH, text, start) ?? [];
  const [names, end] = [path.split(/[^\w$]+/), start + found.length];
  if (!path || sign.includes("is") || !names.every(isWritten)) return false;
  if (matchAt(BRACKETED, text, end)) return true;
  // People end their passwords with a number, and programmers seldom end a name with one.
  if (/\d$/.test(path) || !matchAt(ENDS_A_VALUE, text, end)) return false;
  if (names.length > 1 || NOTHING_OR_TYPE.test(path)) return true;

  // A lone name is code only where its surroundings are.
  const [isSpaced, hasParts] = [sign.endsWith(" "), /^\D*(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z])\D*$/.test(path)];
  if (OWN_FIELD.test(text.slice(Math.max(0, start - 60), start - sign.length))) return true;
  if (matchAt(ENDS_A_STATEMENT, text, end) && (text[end] === ";" ? isSpaced : hasParts)) return true;
  return isSpaced && (sign.includes("=") ? hasParts && NAMES_A_SECRET.test(path) : NAMES_A_TYPE.test(path));
}
