// People type digits, letters and dashes as their keyboard gives them. Each stands for one ASCII character, so spans hold.

const FULL_WIDTH_OFFSET = 0xfee0;
/** The zero of Arabic, Persian, the scripts of India, Thai, Lao, Tibetan, Burmese and Khmer. */
const ZEROS = [
  0x660, 0x6f0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xe50, 0xed0, 0xf20, 0x1040, 0x17e0,
];

const range = (first: number, count: number, plainFirst: number): [string, string][] =>
  Array.from({ length: count }, (_, at) => [String.fromCharCode(first + at), String.fromCharCode(plainFirst + at)]);

const PLAIN = new Map([
  ...range(0xff01, 94, 0xff01 - FULL_WIDTH_OFFSET),
  ...ZEROS.flatMap((zero) => range(zero, 10, 0x30)),
  ...[..."\xa0\u2007\u2009\u202f\u3000"].map((space): [string, string] => [space, " "]),
  // The last is the long-vowel mark, which a Japanese keyboard gives for a hyphen.
  ...[..."\u2010\u2011\u2012\u2013\u2212\u30fc"].map((dash): [string, string] => [dash, "-"]),
]);
const OTHER_FORMS = new RegExp(`[${[...PLAIN.keys()].join("")}]`, "g");

export const inPlainForms = (text: string): string => text.replace(OTHER_FORMS, (form) => PLAIN.get(form) ?? form);
