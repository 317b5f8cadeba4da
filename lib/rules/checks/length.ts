import { textOf } from "@/lib/base/json";
import { DEFAULT_ORIENTATION_LENGTH } from "../policy/stage-settings";
import { defineCheck, type Objection } from "./check";

export const length = defineCheck({
  name: "length",
  summary: "An orientation is neither empty nor longer than the policy allows.",
  stages: ["orient"],
  action: "flag",
  scan: ({ content }) => textOf(content).trim().length,
  judge({ policy: { orientation } }, characters) {
    const { minLength = DEFAULT_ORIENTATION_LENGTH.minLength, maxLength = DEFAULT_ORIENTATION_LENGTH.maxLength } =
      orientation ?? {};
    const objection = (code: string, setting: "minLength" | "maxLength", fault: string): Objection => ({
      code,
      path: "content",
      action: orientation?.[setting] === undefined ? "flag" : "halt",
      message: `The orientation has ${characters} characters, ${fault}, or change orientation.${setting}.`,
    });
    if (characters < minLength)
      return [objection("too_short", "minLength", `and needs ${minLength}. Give the reasoning`)];
    return characters > maxLength ? [objection("too_long", "maxLength", `and may have ${maxLength}. Shorten it`)] : [];
  },
});
