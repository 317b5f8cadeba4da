// JSON with every digit of a large integer kept. In a program such an integer is a bigint.

/** Random, so that no text can pass for a marked integer. */
const MARK = `${crypto.randomUUID()}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");
/** Texts and other numbers are matched too, so that the digits within them are passed over. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

const mark = (_key: string, value: unknown) => (typeof value === "bigint" ? MARK + value : value);
const unmark = (_key: string, value: unknown) =>
  typeof value === "string" && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value;
const markIfLarge = (token: string): string =>
  /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${MARK}${token}"` : token;

export const writeJson = (value: unknown): string => (JSON.stringify(value, mark) ?? "null").replaceAll(MARKED, "$1");

export const readJson = (text: string): unknown =>
  /\d{16}/.test(text) ? JSON.parse(text.replaceAll(TOKEN, markIfLarge), unmark) : JSON.parse(text);

/** Arguments that are no JSON stay text, for the policy's schema to judge. */
export function argsOf(input: string): unknown {
  try {
    return input.trim() === "" ? {} : JSON.parse(input);
  } catch {
    return input;
  }
}
