// Where a handoff, a contest or a vote crosses teams, a team's own entries name the other side. These hide that name.
import type { Sight } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { ANOTHER_TEAM } from "@/lib/rules/scope";

/** Quotes inside a JSON string are escaped, so this matches only a field itself. */
const textField = (names: string) => new RegExp(`"(${names})":"((?:[^"\\\\]|\\\\.)*)"`, "g");
const [NAME_IN_LEAF, PEER, SENTENCE] = [
  textField("peer|agent|actor"),
  textField("peer"),
  textField("message|directive"),
];

/** The agents under the halt of a tag, which two teams may share. */
const COVERED = /"covered":(\[(?:"(?:[^"\\]|\\.)*",?)*\])/g;

const asStored = (name: string): string => JSON.stringify(name).slice(1, -1);

export function masksFor({ others }: Sight) {
  let stored: Set<string> | undefined;
  function isOther(name: string): boolean {
    stored ??= new Set(others.map(asStored));
    return stored.has(name);
  }

  function leaf(text: string): string {
    const unlisted = text.replace(COVERED, (_whole, list: string) => {
      const names = fromStored<string[]>(list).map((name) => (isOther(asStored(name)) ? ANOTHER_TEAM : name));
      return `"covered":${JSON.stringify(names)}`;
    });
    return unlisted.replace(NAME_IN_LEAF, (whole, field: string, value: string) => {
      const prefix = field === "actor" ? "agent:" : "";
      return value.startsWith(prefix) && isOther(value.slice(prefix.length))
        ? `"${field}":"${prefix}${ANOTHER_TEAM}"`
        : whole;
    });
  }

  /** Only what Checksix wrote about the peer changes. The step's own words come last, and stay as they are. */
  function content(text: string): string {
    const peers = new Set<string>();
    const unnamed = text.replace(PEER, (whole, _field, peer: string) => {
      if (!isOther(peer)) return whole;
      peers.add(peer);
      return `"peer":"${ANOTHER_TEAM}"`;
    });
    const stepAt = peers.size > 0 ? unnamed.indexOf('"step":{') : -1;
    if (stepAt < 0) return unnamed;
    const verdict = unnamed.slice(0, stepAt).replace(SENTENCE, (_whole, field: string, sentence: string) => {
      const reworded = [...peers].reduce((words, peer) => words.replace(asWord(peer), ANOTHER_TEAM), sentence);
      return `"${field}":"${reworded}"`;
    });
    return verdict + unnamed.slice(stepAt);
  }

  return { leaf, content };
}

const asWord = (name: string) => new RegExp(`(?<![\\w\\\\])${name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}(?!\\w)`, "g");
