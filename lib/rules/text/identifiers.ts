// Identifiers, URLs and amounts: those that a text holds, and those that an agent mentions.
import { findEmails } from "./personal-data";
import { eachMatch, outermost, type Span, textBefore } from "./spans";
import { digestOf, gatherNumberedWords } from "./words";

const URL_IN_TEXT = /(?::\/\/|www\.)[\w-][^\s"'`<>()[\]{}\\|*\u2000-\uffff]{2,2000}/g;

/** The host, then each longer path. The scheme, `www`, the query and the fragment do not count. */
function placesIn(url: string): string[] {
  const bare = url.replace(/^(?::\/\/)?(?:www\.)?/, "").split(/[?#]/, 1)[0] ?? "";
  const [host = "", ...segments] = bare.replace(/[.,;:!/]{1,8}$/, "").split("/", 12);
  const places = [host];
  for (const segment of segments) places.push(`${places.at(-1)}/${segment}`);
  return places;
}

/** Pages link to their own site by the path alone. */
const RELATIVE_LINK = /(?:\]\(|href=\\{0,8}["'])(\/[\w-][^\s"'<>()\\]{0,2000})/g;

/** Adds the digest of every word with a digit in it, every email address and every URL. It stops past `limit`. */
export function gatherIdentifiers(text: string, digests: Set<number>, limit: number): void {
  gatherNumberedWords(text, digests, limit);
  for (const { start, end } of findEmails(text))
    if (digests.size <= limit) digests.add(digestOf(text.slice(start, end)));
  const addPlaces = (link: string) => {
    if (digests.size <= limit) for (const place of placesIn(link)) digests.add(digestOf(place));
  };
  eachMatch(URL_IN_TEXT, text, ([url]) => addPlaces(url));
  if (text.includes("](/") || text.includes("href="))
    eachMatch(RELATIVE_LINK, text, ([, path = ""]) => addPlaces(path));
}

/** A text may hold a million, so each is kept small. */
export class Mention implements Span {
  constructor(
    readonly kind: keyof typeof SPELLINGS,
    readonly start: number,
    readonly end: number,
    /** What its spellings are made from. */
    private readonly written: string,
  ) {}

  /** It was observed if every word of any one spelling was. */
  spellings(): string[][] {
    return SPELLINGS[this.kind](this.written);
  }
}

const NUMBERED = /\d(?<=(?<![\w-])([A-Za-z_-]{0,60})\d)(?:[\w-]{1,200}|(?<=\w{5}))/g;
/** A count with its unit or its noun, a size, a date or a time, or a range of these. */
const QUANTITY =
  /^(?:[\d_-]+(?:[a-z]{1,12}|[KMGT]i?(?:B|Hz|bps)?|Hz|[AP]M|[mk]?[AW]h?)?(?:-[A-Za-z]+)*|\d+(?:[x×]\d+)+\w{0,2}|[\d-]{8,10}T[\d-]+Z?|(?:\d+[dhms])+|\d+[A-Za-z]{1,3}-\d+[A-Za-z]{0,3}|\d{1,2}-?[A-Za-z]{3}-?\d{2,4})$/;
/** Names of standards, algorithms and periods, which a model knows without being told. */
const COMMON_NAME =
  /^(?:sha|md|utf|iso|rfc|aes|rsa|ieee|ecma|es|pep|base|u?int|float|win|cp|covid|gpt|claude|llama|fy|q[1-4]|h|x|ipv|http|rtx|gtx|top|mid|pre|post|early|late)[_-]?\d/i;
const NUMBER_CUE =
  /(?:#|\b(?:id|number|no\.|order|ticket|invoice|account|reference|confirmation|code)(?: is)?[:*\s#]{1,6})$/i;
/** A maker's name, in the middle of a sentence or in bold, makes what follows a product: "the Sony WH-1000XM5". */
const MAKER = /(?:[a-z,:] |\*\* ?|[A-Z]{2} )([A-Z][A-Za-z]{1,12})(?: \d)? $/;
const KIND_OF_RECORD =
  /^(?:id|no|number|code|ref(?:erence)?|confirmation|tracking|order|ticket|invoice|account|booking|reservation|flight|case|claim|item|product|card|certificate|voucher|transaction|payment|customer|user|line|bill|policy|issue|pnr|sku|rma)s?$/i;
const EXAMPLE_CUE =
  /(?:\be\.g\.|for (?:example|instance)|such as|\bexamples?\b|\b(?:looks?|something|format(?:ted)?|id|code|number)s? like|\bformat\b|\bsample\b|\bplaceholder)(?:[^.!?\n]|\.\w){0,80}$|\blike\W{1,4}$/i;
const RESERVED_HOST = /(?:^|[.@/])(?:example\.(?:com|org|net)|localhost|127\.0\.0\.1)\b/;
const AMOUNT = /[$€£]\s?(\d{1,12}(?:,\d{3}){0,4}(?:\.\d\d?)?)/g;
const MIN_IDENTIFIER_LENGTH = 5;

function isIdentifier(word: string, before: string): boolean {
  if (/^\d+$/.test(word))
    return word.length >= MIN_IDENTIFIER_LENGTH && !word.endsWith("000") && NUMBER_CUE.test(before);
  if (word.length < MIN_IDENTIFIER_LENGTH || QUANTITY.test(word) || COMMON_NAME.test(word)) return false;
  const maker = MAKER.exec(before)?.[1];
  if (maker !== undefined && !KIND_OF_RECORD.test(maker)) return false;
  // A booking code may have one digit. A name such as `python3` or `EC2-based` has too few.
  return /^[A-Z\d]{6,}$/.test(word) || /\d\D{0,8}\d\D{0,8}\d/.test(word);
}

function amountSpellings(figure: string): string[][] {
  const [whole = "", cents = ""] = figure.split(".");
  const fractions = Number(cents) === 0 ? [[]] : [[cents], [cents.replace(/0$/, "")]];
  return [[whole.replaceAll(",", "")], whole.split(",")].flatMap((parts) =>
    fractions.map((rest) => [...parts, ...rest]),
  );
}

/** A link may also be put together from a site that was observed, and a path or a final identifier that was. */
function urlSpellings(url: string): string[][] {
  const places = placesIn(url);
  const [host = "", whole = ""] = [places[0], places.at(-1)];
  if (whole === host) return [[host]];
  const last = whole.slice(whole.lastIndexOf("/") + 1);
  const parts = last.length < MIN_IDENTIFIER_LENGTH ? [] : last.split(/[\W_]/).filter((part) => /\d/.test(part));
  return [[whole], [host, whole.slice(host.length)], ...(parts.length > 0 ? [[host, ...parts]] : [])];
}

const SPELLINGS = {
  identifier: (word: string) => [word.split(/[_-]/).filter((part) => /\d/.test(part)), [word.replaceAll(/[_-]/g, "")]],
  url: urlSpellings,
  email: (address: string) => [[address]],
  amount: amountSpellings,
};

/** What a reader would take for fact. Quantities, examples and code are left out. */
export function findMentions(given: string): Mention[] {
  const text = given.includes("```")
    ? given
        .split("```")
        .map((part, index) => (index % 2 === 0 ? part : " ".repeat(part.length)))
        .join("   ")
    : given;
  const found: Mention[] = [];
  eachMatch(URL_IN_TEXT, text, (match) => {
    const scheme = /[a-z]*$/.exec(textBefore(text, match.index, 8))?.[0] ?? "";
    const end = match.index + match[0].replace(/[.,;:!?]{1,8}$/, "").length;
    found.push(new Mention("url", match.index - scheme.length, end, match[0]));
  });
  for (const { start, end } of findEmails(text)) found.push(new Mention("email", start, end, text.slice(start, end)));
  eachMatch(AMOUNT, text, ({ index, 0: { length }, 1: figure = "" }) => {
    found.push(new Mention("amount", index, index + length, figure));
  });
  eachMatch(NUMBERED, text, ({ index, 0: rest, 1: letters = "" }) => {
    const [start, word] = [index - letters.length, letters + rest];
    if (isIdentifier(word, textBefore(text, start, 24)))
      found.push(new Mention("identifier", start, start + word.length, word));
  });
  return outermost(found);
}

/** Worth asking only of a mention that was not observed. */
export const isExample = (text: string, { start, end, kind }: Mention): boolean =>
  (kind === "url" && RESERVED_HOST.test(text.slice(start, end))) || EXAMPLE_CUE.test(textBefore(text, start, 100));
