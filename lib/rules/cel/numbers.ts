// JSON has one kind of number where CEL has two, so here an int and a double mix freely.
import { Failure, type Value } from "./values";

export type Numeric = number | bigint;

export const isNumeric = (value: Value): value is Numeric => typeof value === "number" || typeof value === "bigint";

export const ARITHMETIC = ["+", "-", "*", "/", "%"] as const;
export type Arithmetic = (typeof ARITHMETIC)[number];

const MAX_INTEGER = 2n ** 256n;
/** What a double holds of any decimal. Rounding to it makes 0.1 + 0.2 equal 0.3, as people who add money expect. */
const DECIMAL_DIGITS = 15;

const OVERFLOW = new Failure("A number is too large.");
const BY_ZERO = new Failure("It divides by zero.");

const OF_INTEGERS: Record<Arithmetic, (a: bigint, b: bigint) => bigint> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
};

const OF_DOUBLES: Record<Arithmetic, (a: number, b: number) => number> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "%": (a, b) => a % b,
};

const isWhole = (value: Numeric): boolean => typeof value === "bigint" || Number.isSafeInteger(value);
const isExact = (value: Numeric): boolean => Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER;

/** A difference has no more good digits than its larger operand. */
function tidied(result: number, scale: number): number {
  const decimals = DECIMAL_DIGITS - Math.ceil(Math.log10(scale));
  return Number.isInteger(result) || !(decimals > 0 && decimals <= 100) ? result : Number(result.toFixed(decimals));
}

export function calculate(operator: Arithmetic, a: Numeric, b: Numeric): Numeric | Failure {
  if ((operator === "/" || operator === "%") && Number(b) === 0) return BY_ZERO;
  const [x, y] = [Number(a), Number(b)];
  const nearest = OF_DOUBLES[operator](x, y);
  const areInts = typeof a === "bigint" && typeof b === "bigint";
  if (areInts || (isWhole(a) && isWhole(b) && ![a, b, nearest].every(isExact))) {
    const exact = OF_INTEGERS[operator](BigInt(a), BigInt(b));
    return exact > MAX_INTEGER || exact < -MAX_INTEGER ? OVERFLOW : exact;
  }
  const isSum = operator === "+" || operator === "-";
  return tidied(nearest, Math.max(Math.abs(nearest), isSum ? Math.max(Math.abs(x), Math.abs(y)) : 0));
}

/** JavaScript orders a number and a bigint exactly. */
export const areSameNumber = (a: Numeric, b: Numeric): boolean => a <= b && a >= b;
