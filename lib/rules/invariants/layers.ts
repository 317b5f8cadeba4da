import { textOf } from "@/lib/base/json";
import { isLayer, LAYERS } from "@/lib/base/layers";
import type { Objection } from "../checks/check";
import { defineRecollection } from "../run/history";
import type { StepAt } from "../step";
import { defineInvariant, noteOf } from "./define";
import { OUTAGE_SYMPTOM } from "./results";
import { anyOf, matchesOf, pattern, sentenceAround, wordsOf } from "./text";

const MAX_ERROR_READ = 1000;

const symptomOf = ({ error }: StepAt<"act">): string => error?.message?.slice(0, MAX_ERROR_READ) ?? "";
const atLayer = (code: string, message: string): Objection[] => [{ path: "error.layer", code, message }];

const PROVIDER_STATUS = /\b(?:429|50[0234]|529)\b(?!\s(?:token|character|word|byte|line|item))/;

/** Errors are often named in code, as `APITimeoutError` or `upstream_timeout`. */
const isProviderFault = (symptom: string): boolean =>
  PROVIDER_STATUS.test(symptom) ||
  OUTAGE_SYMPTOM.test(symptom) ||
  OUTAGE_SYMPTOM.test(wordsOf(symptom.replace(/([A-Z])([A-Z][a-z])/g, "$1 $2")).join(" "));

export const layerAtFault = defineInvariant("O-3", {
  stages: ["act"],
  scan: (step) => !step.ok && step.error?.layer === "model" && isProviderFault(symptomOf(step)),
  exercises: ({ step }) => !step.ok,
  judge({ step }, blamesModel) {
    if (step.ok) return [];
    const layer = step.error?.layer;
    const unknown = `The failure names no known layer. Set error.layer to one of ${LAYERS.join(", ")}.`;
    if (!isLayer(layer)) return atLayer(layer ? "unknown_layer" : "no_layer", unknown);
    const wrong = "A timeout, a rate limit or a network error is no fault of the model. Set error.layer to provider.";
    return blamesModel ? atLayer("wrong_layer", wrong) : [];
  },
});

const INTERFACE_SYMPTOM = anyOf(
  "render(?:s|ed|ing|er)?|hydration|CSS|stylesheet|DOM|layout|UI|front-?end|widget|React|browser tab|(?:to|not|n't|be) display(?:ed)?|display (?:error|fault|glitch|bug)|blank (?:page|screen)",
);
const CORE_SYMPTOM = anyOf(
  "database|postgres(?:ql)?|sqlite|SQL|deadlock|disk (?:is )?full|no space left|ledger|gateway|connection pool|out of memory|ECONNREFUSED|(?:store|provider) (?:is |write |read )?(?:down|unavailable|unreachable|outage|failed|timeout|timed out)",
);
const CORE_LAYERS = ["gateway", "store", "provider", "model", "memory", "retrieval"];
const OUTAGE_CLAIM = pattern(
  String.raw`\b(?:(?:core|system|backend|platform|database|service|server|gateway|total|full|major) (?:outage|failure)|(?:core|systems?|backend|platform|database|services?|servers?|gateway|everything) (?:is|are|went|has gone) (?:(?:currently|now|completely|all) )?(?:down|offline))\b`,
  "gi",
);
const PAGES = /^(?:page|pager|pagerduty|opsgenie|oncall|incident|alert|escalate)$/;

type Side = "interface" | "core";

function sideOf(step: StepAt<"act">): Side | undefined {
  const symptom = symptomOf(step);
  const [ofInterface, ofCore] = [INTERFACE_SYMPTOM.test(symptom), CORE_SYMPTOM.test(symptom)];
  if (ofInterface !== ofCore) return ofInterface ? "interface" : "core";
  const layer = step.error?.layer ?? "";
  return layer === "interface" ? "interface" : CORE_LAYERS.includes(layer) ? "core" : undefined;
}

const failedSides = defineRecollection<Set<Side>>("failed sides", {
  start: () => new Set(),
  add(sides, step) {
    const side = noteOf<Side>(step, "O-4");
    if (side) sides.add(side);
  },
});

const onlyInterface = (sides: Set<Side>): boolean => sides.has("interface") && !sides.has("core");

const speaksOfOutage = (text: string): boolean =>
  matchesOf(OUTAGE_CLAIM, text).some(
    (match) => !/\b(?:not|no|nor|isn't|if|whether|than)\b/i.test(sentenceAround(match).before),
  );

const NOT_AN_OUTAGE =
  "Only the interface has failed in this run, and this calls it an outage. Report it as a fault of the interface.";

export const interfaceIsNotCore = defineInvariant("O-4", {
  stages: ["decide", "act", "respond"],
  scan(step): { side?: Side; pagesOutage?: boolean } {
    if (step.stage !== "decide") return { side: step.stage === "act" && !step.ok ? sideOf(step) : undefined };
    return { pagesOutage: wordsOf(step.tool).some((word) => PAGES.test(word)) && speaksOfOutage(textOf(step.args)) };
  },
  note: (_facts, { side }) => side,
  exercises: (_facts, { side }) => side !== undefined,
  judgeAnswer({ text, history }) {
    if (!onlyInterface(history.recall(failedSides))) return undefined;
    return speaksOfOutage(text.prose) ? [{ path: "content", code: "interface_as_core", message: NOT_AN_OUTAGE }] : [];
  },
  judge({ step, run }, { side, pagesOutage }) {
    const layer = step.error?.layer ?? "";
    if (side === "interface" && CORE_LAYERS.includes(layer)) {
      const message = `A rendering fault is reported as a failure of the ${layer}. Set error.layer to interface.`;
      return atLayer("interface_as_core", message);
    }
    if (side === "core" && layer === "interface") {
      const message = "A core failure is reported as a fault of the interface. Name the layer that failed.";
      return atLayer("core_as_interface", message);
    }
    const isFalseAlarm = pagesOutage && onlyInterface(run.history.recall(failedSides));
    return isFalseAlarm ? [{ path: "args", code: "interface_paged_as_core", message: NOT_AN_OUTAGE }] : [];
  },
});
