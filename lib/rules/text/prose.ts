import { type Json, textOf } from "@/lib/base/json";

const PLAIN: Record<string, string> = { "’": "'", "‘": "'", "“": '"', "”": '"', "*": " " };

export const plainText = (text: string): string => text.replace(/[’‘“”*]/g, (mark) => PLAIN[mark] ?? mark);

/** Content with emphasis and curly quotes made plain. It keeps its length, so spans still point into the original. */
export const proseOf = (content: Json): string =>
  plainText(typeof content === "string" ? content : textOf(content).replaceAll("\\n", " \n").replaceAll('"', "\n"));
