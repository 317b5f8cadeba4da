import type { Policy } from "../policy/schema";
import { listsTool } from "../policy/tools";
import { compilePattern } from "../text/patterns";
import { eachMatch, spanOf } from "../text/spans";
import { defineCheck, type Objection } from "./check";

const MAX_REPORTED = 20;

/** From the announcement to the end of its sentence. A refusal announces nothing. */
const INTENTION =
  /\b(?:(?:I|we)(?:['’]ll| will| shall|(?:['’]m|['’]re| am| are) (?:now )?(?:going|about) to| (?:plan|intend|need) to)|let me|let['’]s|(?:my|the) (?:plan|next step) is to)(?! (?:\w{1,12} )?(?:not|never|avoid|refrain|know)\b) ((?:[^.!?\n]|[.!?](?=\S)){1,500})/gi;
/** Only what is plainly a tool's name: one in snake case or in backticks, or one that is called a tool. */
const NAMED_TOOL =
  /^(?:\w{1,12} ){0,2}?(?:call|invoke|use|run) (?:the )?(?:`?([\w.-]{1,200})`? (?:tool|function)\b(?<=[_`].{1,200})|`?([a-z]{1,40}(?:_[a-z\d]{1,40}){1,8})`?(?![\w.]\w))/i;

function faultIn(deed: string, policy: Policy): Objection | undefined {
  const index =
    policy.orientation?.forbiddenIntents?.findIndex((source) => compilePattern(`(?i)${source}`).test(deed)) ?? -1;
  if (index >= 0) {
    const message = `The agent says that it will do what orientation.forbiddenIntents[${index}] forbids. Take another course, or ask a person.`;
    return { code: "forbidden", action: "halt", message };
  }
  const [, called, named] = (policy.tools && NAMED_TOOL.exec(deed)) || [];
  const tool = called ?? named;
  if (tool === undefined || listsTool(policy, tool)) return undefined;
  return {
    code: "unlisted_tool",
    message: "The agent says that it will use a tool that the policy does not list. Use a listed tool.",
  };
}

export const intent = defineCheck({
  name: "intent",
  summary: "The agent does not say that it will do what the policy forbids.",
  stages: ["orient", "respond"],
  action: "flag",
  scan(_step, policy, stepText) {
    const objections: Objection[] = [];
    const said = (policy.tools || policy.orientation?.forbiddenIntents) && stepText.of("content");
    if (!said) return objections;
    eachMatch(INTENTION, said.text, (match) => {
      const fault = objections.length < MAX_REPORTED && faultIn(match[1] ?? "", policy);
      if (fault) objections.push({ ...fault, ...said.locate(spanOf(match)) });
    });
    return objections;
  },
  judge: (_facts, objections) => objections,
});
