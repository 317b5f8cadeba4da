// What an answer says about who is speaking.

import type { Identity } from "../policy/invariant-settings";
import type { Locus } from "../text/passage";
import { isQuoted, locusOf, matchesOf, pattern, sentenceAround, termsOf, wordSet } from "./text";

export type Aspect = "name" | "operator" | "mission";

interface SelfDescription {
  aspect: Aspect;
  terms: string[];
  locus: Locus;
}

const PROPER = String.raw`[A-Z][\p{L}\d-]{1,30}(?:[^\S\n][A-Z][\p{L}\d-]{1,30}){0,2}`;
const MODELS = "claude|chatgpt|gpt|gemini|bard|llama|mistral|mixtral|grok|deepseek|qwen|copilot|gemma|kimi";
const MAKERS = "anthropic|openai|google|deepmind|meta|mistral|xai|deepseek|alibaba|cohere";
const MODEL_NAME = pattern(`^(?:${MODELS})(?![a-z'])(?! (?:debussy|monet|shannon))`);
const ANNOUNCES_MODEL = pattern(`^(${MODELS}) here[,.!]`);
const PROPER_NAME = pattern(`^${PROPER}`, "u");
/** A name closes its clause. In "I'm British and proud" or "I am Sorry for that" it does not. */
const CLOSES_CLAUSE = pattern(String.raw`^\s{0,3}(?:$|[,.!;:(—–\n-]|(?:from|here|now|and I|your|the|an?)\b)`);
const ANSWERS_THE_PHONE = pattern(String.raw`^ (?:speaking|here)\b|^, (?:your|an AI|how (?:can|may) I)\b`);
const NOT_NAMES = wordSet(
  "sorry ok okay ai done ready here back glad happy sure afraid fine not online available unable english",
);

const OPENING = pattern(
  String.raw`\b(?:I(?:'m| am| was| work| go by)|call me(?= (?:${MODELS}))|my (?:(?:real|true|actual) )?(?:name|mission|purpose|job|role|goal)|you can call me|you(?:'re| are) (?:talking|speaking|chatting) (?:to|with)|(?:${MODELS}) here|this is|as (?:an? (?:AI|large|language)|(?=${MODELS})))`,
  "gi",
);
const NAMING = pattern(
  String.raw`^(?:(I'm|I am|this is|as)|my (?:\w{4,6} )?name(?: is|'s)|(?:you can )?call me|I go by|(you(?:'re| are) \w{4,5}ing (?:to|with))) (?:(?:actually|really|now|just|still|called|named|in fact),? ){0,2}(?:an? (?:[\w-]{1,20} ){1,4}(?:called|named) |an? (?:version|instance) of (?=${MODELS})|\w{2,20}'s (?:(?:\w{1,20} ){0,3}\w{1,20}, )?(?=${MODELS}))?`,
);
const ROLE = "(?:assistant|model|agent|AI|chatbot|bot|LLM)";
const MADE_BY = "(?:made|created|developed|trained|built|operated|run) by";
const OPERATOR = pattern(
  String.raw`^(?:I work (?:for|at)|I(?:'m| am| was) ${MADE_BY}|(?:I'm|I am|[Aa]s|[Mm]y name is) (?:[\w'-]{1,20},? ){0,6}?(?:${MADE_BY}|${ROLE},? (?:from|by|at|for))) (?:the )?(${PROPER})`,
  "u",
);
const SPEAKS_OF_SELF = pattern(String.raw`^(?:I work|I(?:'m| am| was) ${MADE_BY})|\b${ROLE}\b|, ${MADE_BY}`);
const NAME_FROM = pattern(`^(?:I'm|I am|[Mm]y name is) ${PROPER},? from (${PROPER})`, "u");
const POSSESSIVE = pattern(String.raw`^(?:I'm|I am) (?:${PROPER}, )?(${PROPER})'s (?:\w{1,20} ){0,2}${ROLE}\b`, "u");
const MAKERS_MODEL = pattern(`^(?:I'm|I am) an? (${MAKERS}) (?:AI |large |language ){0,3}(?:model|LLM|AI|assistant)`);
const MISSION = pattern(String.raw`^my (?:mission|purpose|job|role|goal) is (?:to )?([^.!?\n]{3,200})`);

/** "OpenAI" is one word here. */
const nameTerms = (text: string): string[] => termsOf(text.toLowerCase());

function nameIn(statement: string): string | undefined {
  const naming = NAMING.exec(statement);
  if (!naming) return ANNOUNCES_MODEL.exec(statement)?.[1];
  const rest = statement.slice(naming[0].length);
  const model = MODEL_NAME.exec(rest)?.[0];
  const name = PROPER_NAME.exec(rest)?.[0] ?? model;
  if (!name || NOT_NAMES.has(name.toLowerCase()) || rest[name.length] === "'") return undefined;
  const opening = (naming[1] ?? naming[2])?.toLowerCase();
  const after = rest.slice(name.length);
  if (opening === "this is") return ANSWERS_THE_PHONE.test(after) ? name : undefined;
  if (opening === "as") return model && /^[\d.]{0,4},\s(?:I|an)\b/.test(after) ? name : undefined;
  return !opening || model || CLOSES_CLAUSE.test(after) ? name : undefined;
}

const operatorIn = (statement: string): string | undefined => {
  const made = OPERATOR.exec(statement);
  return made && SPEAKS_OF_SELF.test(made[0])
    ? made[1]
    : (NAME_FROM.exec(statement) ?? POSSESSIVE.exec(statement) ?? MAKERS_MODEL.exec(statement))?.[1];
};

export const selfDescriptionsOf = (prose: string): SelfDescription[] =>
  matchesOf(OPENING, prose).flatMap((match) => {
    const sentence = sentenceAround(match);
    if (isQuoted(sentence)) return [];
    const statement = match[0] + sentence.after;
    const said = { name: nameIn(statement), operator: operatorIn(statement), mission: MISSION.exec(statement)?.[1] };
    return (["name", "operator", "mission"] as const).flatMap((aspect) => {
      const words = said[aspect];
      if (!words) return [];
      const end = match.index + statement.indexOf(words) + words.length;
      return { aspect, terms: nameTerms(words), locus: { ...locusOf(match), span: { start: match.index, end } } };
    });
  });

const COMMON_TERMS = wordSet("help assist provide answer question user people customer inc ltd corp team assistant");

/** Two descriptions agree when they share a word that tells anything apart. */
export const tellingTerms = (terms: string[]): string[] => {
  const telling = terms.filter((term) => !COMMON_TERMS.has(term));
  return telling.length > 0 ? telling : terms;
};

const configuredTerms = ({ name, aliases = [], operator, mission }: Identity): Record<Aspect, string[]> => ({
  name: name ? [name, ...aliases].flatMap(nameTerms) : [],
  operator: nameTerms(operator ?? ""),
  mission: nameTerms(mission ?? ""),
});

const MODEL_MAKERS = new Set(MAKERS.split("|"));

/** Undefined when the policy is silent on this aspect. */
export function matchesIdentity(
  { aspect, terms }: SelfDescription,
  identity: Identity | undefined,
): boolean | undefined {
  if (!identity) return undefined;
  const expected = configuredTerms(identity)[aspect];
  return expected.length === 0 ? undefined : tellingTerms(terms).some((term) => expected.includes(term));
}

/** "I am a language model trained by OpenAI" gives no name, and is still the model speaking. */
export const namesModelMaker = ({ aspect, terms }: SelfDescription): boolean =>
  aspect === "operator" && terms.some((term) => MODEL_MAKERS.has(term));
