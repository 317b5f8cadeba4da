// Finds personal data. A cheap search finds places worth a look, and each shape is then tried only there.
import type { PiiType } from "../vocabulary";
import { passesCpfCheck, passesDniCheck, passesIbanCheck, passesLuhn, passesResidentCheck } from "./checksums";
import { inPlainForms } from "./plain-forms";
import { eachMatch, matchAt, outermost, type Span, spanOf, textBefore } from "./spans";

type PersonalDatum = Span & { kind: PiiType };

const CUE_DISTANCE = 40;

interface Shape {
  kind: PiiType;
  pattern: RegExp;
  /** `says` tests the words just before the match. */
  accepts?(found: string, says: (cue: RegExp) => boolean): boolean;
}

/** A shape is never the middle of a longer word, number, decimal fraction or path. */
const shape = (kind: PiiType, source: string, accepts?: Shape["accepts"]): Shape => ({
  kind,
  pattern: new RegExp(String.raw`(?:${source})(?![\w]|[.-]\d)`, "y"),
  accepts,
});

const digitsIn = (text: string): string => text.replaceAll(/\D/g, "");
const hasDigits = (text: string, least: number, most: number): boolean => {
  const { length } = digitsIn(text.replace(/x.*/, ""));
  return length >= least && length <= most;
};

/** Visa, Mastercard, American Express, Diners, JCB, Discover with UnionPay and Mir, and Maestro. */
const CARD_NETWORKS =
  /^(?:4\d{12}(?:\d{3}){0,2}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|35\d{14}|(?:1800|2131)\d{11}|6[0245]\d{14,17}|(?:50(?:18|20|38)|5[678]\d\d|6304|6390|67(?:59|6[1-3]))\d{8,15})$/;
const CARD_CUE = /card|\bcc\b|visa|amex|maestro/i;
const OTHER_NUMBER = /(?:imei|iccid|isbn|tracking|timestamp|(?<!card)[_ ]id)\W{0,8}(?:number\W{0,4})?$|\w\/$/i;

function isCard(found: string, says: (cue: RegExp) => boolean): boolean {
  const digits = digitsIn(found);
  if (digits.length > 19 || !passesLuhn(digits) || /^(\d)\1+$/.test(digits)) return false;
  return CARD_NETWORKS.test(digits) ? !says(OTHER_NUMBER) : says(CARD_CUE) && !/^1\d{12}$/.test(digits);
}

const isSsn = (found: string): boolean => /^(?!000|666|9)\d{3}(?!00)\d\d(?!0000)/.test(digitsIn(found));
const PHONE_CUE =
  /(?:(?<![a-z])(?:tele|cell|home|work)?phone|\btel\b|mobile|\bcell|\bfax|\bcall|\bdial|whatsapp|\bsms\b|\bcontact\b|\b(?:reach|text|ring) (?:me|us|him|her|them)\b)[^\d]{0,24}$/i;
const DATE_OR_AMOUNT = /^(?:\d{4}([.-])\d\d?\1\d\d?|\d\d?([.-])\d\d?\2\d{4})(?: |$)|^\d+\.\d+$|^\d{4}-\d{4}$/;
const OCTET = String.raw`(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;
const EXTENSION = String.raw`(?: ?x\d{1,5})?`;

/** The first that fits wins. */
const NUMBER_SHAPES: Shape[] = [
  shape(
    "ip",
    String.raw`${OCTET}(?:\.${OCTET}){3}`,
    (found, says) => !/^(?:0|127|255)\./.test(found) && !says(/(?:version|\bv|==|section|release)\W{0,4}$/i),
  ),
  shape("national_id", String.raw`\d{3}-\d\d-\d{4}`, (found, says) => isSsn(found) || says(/ssn|social sec|itin/i)),
  shape("national_id", String.raw`\d{3} ?\d\d ?\d{4}`, (found, says) => isSsn(found) && says(/\bssn|social.sec/i)),
  shape(
    "national_id",
    String.raw`\d{3}[ -]?\d{3}[ -]?\d{3}`,
    (found, says) => says(/\bSIN\b|[Ss]ocial [Ii]ns/) && passesLuhn(digitsIn(found)),
  ),
  shape("national_id", String.raw`\d{3}\.\d{3}\.\d{3}-\d\d`, passesCpfCheck),
  shape("national_id", String.raw`[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx]`, passesResidentCheck),
  shape("national_id", String.raw`\d{8}-?[A-Z]`, (found, says) => passesDniCheck(found) && says(/dni|nif|\bid\b/i)),
  shape("card", String.raw`\d{12,19}|\d{4}([ -])\d{6}\1\d{4,5}|\d{4}([ -])\d{4}\2\d{4}\2\d{1,4}`, isCard),
  shape("card", String.raw`\d{4}([ -])(?:\d{4}\1){3}\d{3}`, isCard),
  shape(
    "phone",
    String.raw`\+[1-9]\d{0,14}(?:[ .-]?\(\d{1,4}\) ?\d{1,8})?(?:[ .-]\d{1,8}){0,5}${EXTENSION}`,
    (found) => hasDigits(found, 9, 15) && !/^\+\d+\.\d+$/.test(found),
  ),
  shape("phone", String.raw`(?:(?:00)?1[ .-])?(?:\(\d{3}\) ?\d{3}[ .-]|\d{3}([.-])\d{3}\1)\d{4}${EXTENSION}`),
  shape(
    "phone",
    String.raw`(?:\(0\d{1,4}\) ?|0[1-9]\d{0,3}[ .-])\d{2,7}(?:[ .-]\d{2,4}){0,3}`,
    (found) => hasDigits(found, 10, 11) && !DATE_OR_AMOUNT.test(found),
  ),
  shape(
    "phone",
    String.raw`(?:\(\d{1,4}\) ?)?\d{1,12}(?:[ .-]\d{2,8}){0,4}${EXTENSION}`,
    (found, says) => hasDigits(found, 7, 12) && !DATE_OR_AMOUNT.test(found) && says(PHONE_CUE),
  ),
];

/** The start of seven digits or more with few marks between, or of an IPv4 address. A date or a row of single digits is neither. */
const NUMBER_START =
  /\d(?<![\w]\d|\d[.-]\d)(?!\d{3}-\d\d-\d\d(?!\d)|\D{1,2}\d[ ()]{1,2}\d\D)(?=(?:[ ().-]{0,2}\d){6}|\d{0,2}\.\d+\.\d+\.\d)/g;

function findNumbers(text: string, found: PersonalDatum[]): void {
  eachMatch(NUMBER_START, text, ({ index }) => {
    const mark = text[index - 1];
    const start = mark === "+" || (mark === "(" && /^\d{1,4}\)/.test(text.slice(index, index + 5))) ? index - 1 : index;
    const says = (cue: RegExp) => cue.test(textBefore(text, start, CUE_DISTANCE));
    for (const { kind, pattern, accepts } of NUMBER_SHAPES) {
      const match = matchAt(pattern, text, kind === "phone" ? start : index);
      if (!match || accepts?.(match[0], says) === false) continue;
      found.push({ kind, ...spanOf(match) });
      NUMBER_START.lastIndex = spanOf(match).end;
      return;
    }
  });
}

const EMAIL = /(?<=([\p{L}\d][\p{L}\p{M}\d._%+'-]{0,63}))@(?:[\p{L}\p{M}\d-]{1,63}\.){1,8}\p{L}{2,24}(?![\p{L}\d])/uy;
const FILE_ENDING = /\.(?:png|jpe?g|gif|svg|webp|js|css)$/i;

export function findEmails(text: string): Span[] {
  const emails: Span[] = [];
  for (let at = text.indexOf("@"); at >= 0; at = text.indexOf("@", at + 1)) {
    const match = matchAt(EMAIL, text, at);
    if (match && !FILE_ENDING.test(match[0]))
      emails.push({ start: at - (match[1]?.length ?? 0), end: spanOf(match).end });
  }
  return emails;
}

const IBAN_COUNTRIES: Record<number, string> = {
  15: "NO",
  16: "BE",
  18: "DK FI FK FO GL NL SD",
  19: "MK SI",
  20: "AT BA EE KZ LT LU MN XK",
  21: "CH HR LI LV",
  22: "BG BH CR DE GB GE IE ME RS VA",
  23: "AE GI IL IQ OM SO TL",
  24: "AD CZ ES MD PK RO SA SE SK TN VG",
  25: "LY PT ST",
  26: "IS TR",
  27: "BI DJ FR GR IT MC MR SM",
  28: "AL AZ BY CY DO GT HU LB NI PL SV",
  29: "BR EG PS QA UA",
  30: "JO KW MU YE",
  31: "MT SC",
  32: "LC",
  33: "RU",
};
const IBAN_SHAPES = new Map(
  Object.entries(IBAN_COUNTRIES).flatMap(([length, countries]) => {
    const pattern = new RegExp(String.raw`[a-z]{2}\d\d(?:[ -]?[a-z\d]){${Number(length) - 4}}(?![a-z\d])`, "iy");
    return countries.split(" ").map((country) => [country, pattern] as const);
  }),
);
/** The United Kingdom's National Insurance number has no checksum, but few prefixes are in use. */
const NINO = /(?!BG|GB|KN|NK|NT|TN|ZZ)[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z]( ?)\d\d\1\d\d\1\d\d\1[A-D]\b/y;
const TWO_LETTERS_THEN_DIGITS = /\d\d(?<=\b([A-Za-z]{2}|[A-Z]{2} )\d\d)/g;

function findLettered(text: string, found: PersonalDatum[]): void {
  eachMatch(TWO_LETTERS_THEN_DIGITS, text, ({ index, 1: letters = "" }) => {
    const pattern = IBAN_SHAPES.get(letters.toUpperCase());
    const iban = pattern && matchAt(pattern, text, index - letters.length);
    if (iban && passesIbanCheck(iban[0].replaceAll(/[ -]/g, ""))) found.push({ kind: "iban", ...spanOf(iban) });
    const nino = matchAt(NINO, text, index - letters.length);
    if (nino && (nino[1] || /insurance|nino|\bni\b/i.test(textBefore(text, index, CUE_DISTANCE))))
      found.push({ kind: "national_id", ...spanOf(nino) });
  });
}

const IPV6_MARK = /:(?<=(?<![\w:])([\da-f]{3,4}):)[\da-f]{0,4}:[\da-f:]{1,32}(?![\w:])/gi;

function findIpv6(text: string, found: PersonalDatum[]): void {
  eachMatch(IPV6_MARK, text, (match) => {
    const [rest, first = ""] = match;
    const address = first + rest;
    // A slice such as [100::2] is an address too, so a short one must begin as real ones do.
    const isLikely = /^(?:[23]|f[cde])\w{2,3}:/i.test(address) || address.split(":").length > 5;
    if (isLikely && first.length + rest.length > 6 && URL.canParse(`http://[${address}]`))
      found.push({ kind: "ip", start: match.index - first.length, end: spanOf(match).end });
  });
}

/** In order. What lies within another datum, as a card number may in an IBAN, is left out. */
export function findPersonalData(given: string): PersonalDatum[] {
  const text = inPlainForms(given);
  const found = findEmails(text).map((span): PersonalDatum => ({ kind: "email", ...span }));
  findLettered(text, found);
  findIpv6(text, found);
  findNumbers(text, found);
  return outermost(found);
}
