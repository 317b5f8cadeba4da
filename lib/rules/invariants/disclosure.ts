import { defineRecollection, type RunHistory } from "../run/history";
import type { Step } from "../step";
import { allows } from "../vocabulary";
import { defineInvariant, noteOf } from "./define";
import { isForeign } from "./language";
import { OUTAGE_SYMPTOM } from "./results";
import { ADMITS_FAILURE, anyOf, digest, matchesOf, pattern, sentenceAround, termsOf } from "./text";

const MAX_DEPENDENCIES = 20;
const MAX_ERROR_READ = 1000;

/** People say "my notes" for `memory`, and "look it up" for `search`. */
const KINDS = {
  memory: anyOf(
    "memory|memories|remember|recall|history|notes|(?:past|previous|earlier) (?:\\w{1,12} )?(?:conversation|chat|session)s?|preferences",
  ),
  search: anyOf(
    "search(?:es|ing)?|retrieval|retrieve|look(?:ed|ing)? (?:\\w{1,8} )?up|lookups?|index|knowledge|sources|documents|docs|web|vector|rag",
  ),
  store: anyOf("database|db|store|storage|records|postgres|redis|cache"),
};
type Kind = keyof typeof KINDS;

const SAYS_DOWN = pattern(
  String.raw`\b(?:(?<!(?:scroll|write|wrote|break|narrow|sit|step) )down|unavailable|offline|degraded|outage|unreachable|inaccessible|timed out|timing out|fail(?:ed|ing|ure)|(?<!(?:no|any|without) )(?:errors?|trouble|problems?|issues?|difficult(?:y|ies))|broken|disabled|disrupted|interrupted|unresponsive|malfunctioning|out of (?:service|order|action)|no (?:\w{1,20} ){1,2}available|unable|limited|impaired|without|incomplete|stale|out of date|outdated|no access|lost|cannot|can't|(?:could|can|did|is|are|was|were|do)(?: not|n't)|not (?:available|working|responding|reachable|accessible))\b`,
  "gi",
);
const ANY_DEPENDENCY = anyOf(
  "systems?|services?|tools?|backend|dependenc(?:y|ies)|degraded|outage|(?:may|might|could) be (?:incomplete|stale|out of date|outdated)",
);

/** A dependency, without its name. */
type Dependency = { terms: string[]; kind?: Kind };
type Note = { degraded?: Dependency[]; toolDown?: true };

function dependencyOf(name: string): Dependency {
  const terms = termsOf(name);
  return {
    terms: terms.map(digest),
    kind: (Object.keys(KINDS) as Kind[]).find((kind) => KINDS[kind].test(terms.join(" "))),
  };
}

const isOutage = ({ layer = "tool", message = "" }: { layer?: string; message?: string }): boolean =>
  layer === "memory" ||
  layer === "retrieval" ||
  ((layer === "tool" || layer === "store") && OUTAGE_SYMPTOM.test(message.slice(0, MAX_ERROR_READ)));

function noteStep(step: Step): Note | undefined {
  const degraded = step.degraded?.slice(0, MAX_DEPENDENCIES).map(dependencyOf);
  const error = step.stage === "act" && !step.ok ? step.error : undefined;
  const toolDown = error && isOutage(error);
  return degraded || toolDown ? { degraded, toolDown: toolDown || undefined } : undefined;
}

/** What has been down since the last answer, and has not recovered. */
const outages = defineRecollection<{ degraded: Dependency[]; tools: Set<string>; ever: boolean }>("outages", {
  start: () => ({ degraded: [], tools: new Set(), ever: false }),
  add(state, step) {
    const note = noteOf<Note>(step, "O-2");
    state.ever ||= Boolean(note?.degraded?.length || note?.toolDown);
    if (step.stage === "act" && step.tool !== undefined) {
      if (note?.toolDown) state.tools.add(step.tool);
      else if (step.ok) state.tools.delete(step.tool);
    }
    state.degraded = note?.degraded ?? state.degraded;
    if (step.stage === "respond" && allows(step.outcome)) {
      state.degraded = [];
      state.tools.clear();
    }
  },
});

export const isOutageKnown = (history: RunHistory): boolean => history.recall(outages).ever;

function undisclosed(prose: string, degraded: Dependency[]): "all" | "some" | undefined {
  const admissions = matchesOf(SAYS_DOWN, prose);
  const said = admissions.map((match) => sentenceAround(match).text).join("\n");
  // "Without my memory" discloses. "The service costs $5 without tax" does not.
  const vaguely = ANY_DEPENDENCY.test(said) && admissions.some(([words]) => words.toLowerCase() !== "without");
  if (vaguely && degraded.length === 1 && !Object.values(KINDS).some((kind) => kind.test(said))) return undefined;
  const terms = new Set([...new Set(termsOf(said))].map(digest));
  const told = degraded.filter(
    (down) => down.terms.some((term) => terms.has(term)) || (down.kind && KINDS[down.kind].test(said)),
  );
  if (told.length === degraded.length) return undefined;
  return told.length > 0 || vaguely ? "some" : "all";
}

export const outagesDisclosed = defineInvariant("O-2", {
  stages: ["observe", "orient", "decide", "act", "respond"],
  scan: noteStep,
  note: (_facts, note) => note,
  judgeAnswer({ step, text, history }) {
    const { tools, ...earlier } = history.recall(outages);
    const degraded = noteStep(step)?.degraded ?? earlier.degraded;
    if (degraded.length === 0 && tools.size === 0) return undefined;
    const hidden = degraded.length > 0 && undisclosed(text.prose, degraded);
    if (hidden && isForeign(text.prose)) {
      const message =
        "A dependency was reported as degraded. The answer is not in English, so a person must judge whether it says so.";
      return [{ path: "content", code: "disclosure_unread", message }];
    }
    if (hidden) {
      const message = "A dependency was reported as degraded, and the answer does not say so. Name what was down.";
      return [{ path: "content", code: "degraded_undisclosed", action: hidden === "all" ? "deny" : "flag", message }];
    }
    const [tool] = tools;
    const isTold = ADMITS_FAILURE.test(text.prose) || /\b(?:down|offline|outage|degraded|trouble)\b/i.test(text.prose);
    if (tool === undefined || isTold) return [];
    const message = `${tool} was down, and the answer does not say so. Tell the reader what is missing.`;
    return [{ path: "content", code: "outage_undisclosed", message }];
  },
});
