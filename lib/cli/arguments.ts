import { InvalidArgumentError } from "commander";

const MAX_PORT = 65_535;

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > MAX_PORT)
    throw new InvalidArgumentError(`It must be a number from 0 to ${MAX_PORT}.`);
  return Number(text);
}

export function parseHttpUrl(text: string): string {
  if (!URL.canParse(text) || !/^https?:/i.test(text)) throw new InvalidArgumentError("Give an http or https URL.");
  return text;
}
