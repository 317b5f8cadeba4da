import { InvalidArgumentError } from "commander";

const MAX_PORT = 65_535;
const MAX_SECONDS = 3600;

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > MAX_PORT)
    throw new InvalidArgumentError(`It must be a number from 0 to ${MAX_PORT}.`);
  return Number(text);
}

export function parseSeconds(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text) && Number(text) <= MAX_SECONDS) return Number(text);
  throw new InvalidArgumentError(`Give a number of seconds, up to ${MAX_SECONDS}.`);
}

/** Gathers an option that may be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function parseHttpUrl(text: string): string {
  if (!URL.canParse(text) || !/^https?:/i.test(text)) throw new InvalidArgumentError("Give an http or https URL.");
  return text;
}
