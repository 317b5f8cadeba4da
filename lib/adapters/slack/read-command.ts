import { parse } from "@/lib/base/parse";
import { type NewHalt, newHaltSchema } from "@/lib/features/kill-switch/halts/start-halt";

export type Command = { verb: "halt"; halt: NewHalt } | { verb: "link"; code: string } | { verb: "help" };

/** The names that follow each kind of scope. */
const NAMES_OF_SCOPE = new Map([
  ["fleet", []],
  ["tag", ["tag"]],
  ["agent", ["agent"]],
  ["run", ["agent", "run"]],
]);

export const usage = (command: string): string[] => [
  ...[...NAMES_OF_SCOPE].map(([kind, names]) =>
    [command, "halt", kind, ...[...names, "reason"].map((name) => name.toUpperCase())].join(" "),
  ),
  `${command} link CODE`,
  'Put a name that has spaces in "quotes".',
];

/** Phones turn straight quotes into curly ones. */
const WORD = /^\s*(?:["“]([^"”]*)["”]|(\S+))/;

/** Throws where a halt lacks a name or its reason. Nothing is guessed, since a wrong guess would halt the wrong agents. */
export function readCommand(text: string): Command {
  // Slack escapes these three, and nothing else.
  let rest = text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
  function nextWord(): string {
    const [matched = "", quoted, bare] = WORD.exec(rest) ?? [];
    rest = rest.slice(matched.length);
    return quoted ?? bare ?? "";
  }
  const verb = nextWord().toLowerCase();
  if (verb === "link") return { verb, code: nextWord() };
  const kind = nextWord().toLowerCase();
  const names = NAMES_OF_SCOPE.get(kind);
  if (verb !== "halt" || !names) return { verb: "help" };
  const scope = { kind, ...Object.fromEntries(names.map((name) => [name, nextWord()])) };
  return { verb, halt: parse(newHaltSchema, { scope, reason: rest }) };
}
