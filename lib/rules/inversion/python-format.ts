// Manifests must match those of existing Python tooling byte for byte, so these follow Python's formats.

/** Enough digits to tell a true tie from the double next to it. */
const EXACT_DIGITS = 100;

/** `f"{value:.{digits}f}"`. `toFixed` agrees except at exact ties, which Python rounds to even. */
export function pythonFixed(value: number, digits: number): string {
  const exact = value.toFixed(EXACT_DIGITS);
  const kept = exact.slice(0, exact.indexOf(".") + 1 + digits);
  const isTie = /^50*$/.test(exact.slice(kept.length));
  return isTie && Number(kept.at(-1)) % 2 === 0 ? kept : value.toFixed(digits);
}

const pythonString = (text: string): string =>
  /^[\w-]*$/.test(text)
    ? `"${text}"`
    : JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** `json.dumps(fields, sort_keys=True)`. */
export function pythonJson(fields: Record<string, string>): string {
  const pairs = Object.keys(fields)
    .sort()
    .map((key) => `${pythonString(key)}: ${pythonString(fields[key] ?? "")}`);
  return `{${pairs.join(", ")}}`;
}
