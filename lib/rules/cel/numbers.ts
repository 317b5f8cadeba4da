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

/** A double holds these exactly. */
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, power) => Number(`1e${power}`));

/** `scale` is the largest number that went into the result, which has no more good decimals than that one. */
function tidied(result: number, scale: number): number {
  const unit = Number.isInteger(result) ? undefined : POWERS_OF_TEN[DECIMAL_DIGITS - Math.ceil(Math.log10(scale))];
  return unit === undefined ? result : Math.round(result * unit) / unit;
}

export function calculate(operator: Arithmetic, a: Numeric, b: Numeric): Numeric | Failure {
  if ((operator === "/" || operator === "%") && Number(b) === 0) return BY_ZERO;
  const nearest = OF_DOUBLES[operator](Number(a), Number(b));
  const largest = Math.max(Math.abs(Number(a)), Math.abs(Number(b)), Math.abs(nearest));
  const areInts = typeof a === "bigint" && typeof b === "bigint";
  if (areInts || (largest > Number.MAX_SAFE_INTEGER && isWhole(a) && isWhole(b))) {
    const exact = OF_INTEGERS[operator](BigInt(a), BigInt(b));
    return exact > MAX_INTEGER || exact < -MAX_INTEGER ? OVERFLOW : exact;
  }
  return tidied(nearest, operator === "+" || operator === "-" ? largest : Math.abs(nearest));
}

/** JavaScript orders a number and a bigint exactly. */
export const areSameNumber = (a: Numeric, b: Numeric): boolean => a <= b && a >= b;
