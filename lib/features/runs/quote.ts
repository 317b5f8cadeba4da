import { type JsonObject, readJson } from "@/lib/base/json";
import { unpack } from "@/lib/base/pool/packed";
import { quoteAt, spannedText } from "@/lib/rules/judging/exceptions";
import type { Locus } from "@/lib/rules/text/passage";
import type { StepReading } from "./participant";

/** The text that a finding marks. Few steps have a finding, so a short one is simply read again. */
export const quoteOf = ({ whole, quotes }: StepReading, locus: Locus): string | undefined =>
  quotes ? quoteAt(quotes, locus) : locus.span && spannedText(readJson(unpack(whole)) as JsonObject, locus);
