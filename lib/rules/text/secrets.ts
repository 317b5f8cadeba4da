// Finds credentials: by the prefix that their issuer gives them, or by the name that they are given.
import { isCode } from "./code-value";
import { inPlainForms } from "./plain-forms";
import { eachMatch, maskSpans, matchAt, outermost, type Span, spanOf, textBefore } from "./spans";

export type Secret = Span & { kind: string };

const PEM_LABEL = "[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----";

/** Every mark ends in one of these. Looking for them first is five times quicker than looking for each mark. */
const MARK_END = "[_/AGIJ9-]";

/** A mark is read backwards, so a look-ahead in it would run at every such character. `whole` is tried `back` characters before the start of `mark`. */
const ISSUED: [kind: string, mark: string, back: number, whole: string][] = [
  ["checksix_key", "c6[a-z]_", 0, String.raw`c6[akti]_[\w-]{20,}`],
  ["api_key", "sk-", 0, String.raw`(?<![A-Za-z])sk-(?=[\w-]{0,80}[A-Z\d]|[a-z-]{0,10}[a-z]{20})[\w-]{20,}`],
  ["stripe_key", "(?:(?<!g)s|r)k_", 0, String.raw`[sr]k_(?:live|test)_\w{16,}`],
  ["webhook_secret", "whsec_", 0, String.raw`whsec_[\w+/=]{20,}`],
  ["github_token", "gh[pousr]_", 0, "gh[pousr]_[A-Za-z0-9]{30,}"],
  ["github_token", "b_pat_", 5, String.raw`github_pat_\w{30,}`],
  ["gitlab_token", "glpat-", 0, String.raw`glpat-[\w-]{20,}`],
  ["slack_token", "xox[a-z]-", 0, String.raw`xox[abeprs]-[\w-]{10,}`],
  ["slack_webhook", "m/services/", -11, String.raw`(?<=slack\.com/services/)T\w+/B\w+/\w{20,}`],
  ["aws_key", "A[KS]IA", 0, "A[KS]IA[0-9A-Z]{16}"],
  ["google_key", "AI", 0, String.raw`AIza[\w-]{35}`],
  ["google_token", "ya29", 0, String.raw`ya29\.[\w.-]{30,}`],
  ["api_key", "hf_", 0, String.raw`\bhf_[A-Za-z0-9]{30,}`],
  ["api_key", "gsk_|npm_", 0, String.raw`\b\w{4}[A-Za-z0-9]{36,}`],
  ["api_key", "pypi-", 0, String.raw`pypi-AgE[\w-]{50,}`],
  ["api_key", "SG", 0, String.raw`SG\.[\w-]{22}\.[\w-]{43}`],
  ["jwt", "eyJ", 0, String.raw`(?<![\w-])eyJ(?=hbG|[\w-]+\.eyJ)[\w-]{8,}\.[\w-]{3,}\.[\w-]{8,}`],
  [
    "private_key",
    "BEG",
    5,
    String.raw`-----BEGIN ${PEM_LABEL}(?:(?:(?!-----)[^]){6,20000}-----END ${PEM_LABEL}|(?:[\s\\]{0,40}[A-Za-z0-9+/=]{16,}){1,400})`,
  ],
  ["url_password", "://", -3, String.raw`[^\s/:@]{0,100}:(?![$<{*%])([^\s/@"']{3,200})(?=@[\w[])`],
];

const ISSUER_MARKS = new RegExp(`${MARK_END}(?<=${ISSUED.map(([, mark]) => mark).join("|")})`, "g");
/** Apart, since groups slow the search. */
const WHICH_MARK = new RegExp(`(?<=${ISSUED.map(([, mark]) => `(${mark})`).join("|")})`, "y");
const ISSUERS = ISSUED.map(([kind, , back, whole]) => ({ kind, back, whole: new RegExp(whole, "y") }));

const NAMES =
  /pass(?:word|wd|phrase|\b(?<=(?:db|smtp|mail|admin|user)_pass))|pwd(?==[^/])|secret|token|api[_ -]?key|(?:access|private|account)[_-]?key|bearer |basic /gi;
const ASSIGNED = /(?:[_-]?(?:access[_-]?)?key)?\\{0,8}["']?(?: {0,4}(?::|=>?) {0,4}| is:? )(\\{0,8}["'`])?/iy;
const QUOTED_VALUE = /[^\n"'`\\]{1,4096}/y;
const FIELD_VALUE = /\S{1,4096}/y;
const BARE_VALUE = /[^\s"'`\\,;&<>]{0,4096}[^\s"'`\\,;&<>.)}\]]/y;
const HEADER_VALUE = /[\w.~+/-]{16,}={0,2}/y;
/** A variable, a template, a path or a mask stands where the secret would. */
const PLACEHOLDER =
  /^(?:\$[{(]|\$[A-Z_\d]+$|\$[a-z_]+$|[<{[(]|%[(s]|~\/|\.{0,2}\/[a-z]+\/|your|YOUR|xxx|\*\*\*|\.\.\.|[A-Z_]+$|[a-z_]+(?:\.[A-Za-z_]+)+$)/;
/** Tokens that page through results or name a coin open no door. */
const HARMLESS_TOKEN = /(?:page|next|prev|continuation|sync|cursor|pagination|idempotency|client|base|quote)[_-]?$/i;
const NO_PASSWORD =
  /^(?:string|password|required|optional|undefined|hidden|redacted|incorrect|invalid|missing|expired)$/i;
const MIN_MASKED_PASSWORD_LENGTH = 6;
const MIN_MASKED_KEY_LENGTH = 12;

const looksRandom = (value: string): boolean => /\d/.test(value) && /[a-z]/i.test(value) && !value.includes(" ");

/** Whether a value of a JSON document begins here. Like one in quotes, that is never code. */
type StartsValue = (position: number) => boolean;

function namedSecret(
  text: string,
  { index, 0: found }: RegExpExecArray,
  startsValue?: StartsValue,
): Secret | undefined {
  const [name, after] = [found.toLowerCase(), index + found.length];
  if (name.endsWith(" ")) {
    if (name === "basic " && !/authorization\W{1,12}$/i.test(textBefore(text, index, 25))) return undefined;
    const value = matchAt(HEADER_VALUE, text, after);
    const isReal = value && !PLACEHOLDER.test(value[0]) && (name === "basic " || looksRandom(value[0]));
    return isReal ? { kind: "authorization", ...spanOf(value) } : undefined;
  }
  const assigned = matchAt(ASSIGNED, text, after);
  if (!assigned) return undefined;
  const start = after + assigned[0].length;
  const whole = assigned[1] ? QUOTED_VALUE : startsValue?.(start) ? FIELD_VALUE : undefined;
  const value = matchAt(whole ?? BARE_VALUE, text, start);
  if (!value) return undefined;
  const [secret] = value;
  // Nothing inside the value is looked at again, which keeps the scan linear.
  if (secret.length > 100) NAMES.lastIndex = spanOf(value).end - 50;
  if (PLACEHOLDER.test(secret)) return undefined;
  if (!whole && isCode(text, start, assigned[0])) return undefined;
  if (!/^(?:pass|pwd)/.test(name)) {
    const isHarmless =
      name === "token" && (secret.startsWith("0x") || HARMLESS_TOKEN.test(textBefore(text, index, 14)));
    return secret.length >= MIN_MASKED_KEY_LENGTH && looksRandom(secret) && !isHarmless
      ? { kind: "api_key", ...spanOf(value) }
      : undefined;
  }
  // A plain word is a password only where it is the whole value, and not the start of a sentence.
  const standsAlone = assigned[1] || (!assigned[0].includes("is") && (text[spanOf(value).end] ?? "\n") === "\n");
  const isPassword =
    secret.length >= MIN_MASKED_PASSWORD_LENGTH && !NO_PASSWORD.test(secret) && secret.split(" ").length < 3;
  return isPassword && (standsAlone || /[\d!@#$%^*]/.test(secret)) ? { kind: "password", ...spanOf(value) } : undefined;
}

/** In order. */
export function findSecrets(given: string, startsValue?: StartsValue): Secret[] {
  const text = inPlainForms(given);
  const secrets: Secret[] = [];
  eachMatch(ISSUER_MARKS, text, (last) => {
    const marks = matchAt(WHICH_MARK, text, last.index + 1)?.slice(1) ?? [];
    const place = marks.findIndex(Boolean);
    const [issuer, index] = [ISSUERS[place], last.index + 1 - (marks[place]?.length ?? 0)];
    const match = issuer && index >= issuer.back && matchAt(issuer.whole, text, index - issuer.back);
    if (!match) return;
    const { end } = spanOf(match);
    secrets.push({ kind: issuer.kind, start: end - (match[1] ?? match[0]).length, end });
    ISSUER_MARKS.lastIndex = end;
  });
  eachMatch(NAMES, text, (name) => {
    const secret = namedSecret(text, name, startsValue);
    if (!secret) return;
    secrets.push(secret);
    NAMES.lastIndex = secret.end;
  });
  return outermost(secrets);
}

export const maskSecrets = (text: string): string => maskSpans(text, findSecrets(text));
