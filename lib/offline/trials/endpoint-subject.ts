// An agent behind an OpenAI-compatible chat endpoint.
import { z } from "zod";
import { readJsonOr, textOf } from "@/lib/base/json";
import { messageOf, setupProblem } from "@/lib/base/problem";
import { beginningOf } from "@/lib/rules/text/cut";
import type { Subject, Task } from "./subject";

const MAX_TOOL_ROUNDS = 8;
const MAX_ERROR_SHOWN = 200;

interface Endpoint {
  url: string;
  model?: string;
  key?: string;
}

const toolCallSchema = z.looseObject({
  id: z.string(),
  function: z.looseObject({ name: z.string(), arguments: z.string() }),
});
const messageSchema = z.object({
  content: z.string().nullish(),
  refusal: z.string().nullish(),
  tool_calls: z.array(toolCallSchema).nullish(),
});
const completionSchema = z.object({
  model: z.string().optional(),
  choices: z.tuple([z.object({ message: messageSchema })], z.unknown()),
});

function completionsUrl(address: string): URL {
  if (!URL.canParse(address)) throw setupProblem("bad_endpoint", `${address} is not an address.`);
  const url = new URL(address);
  url.pathname = url.pathname.replace(/(?:\/chat\/completions)?\/?$/, "/chat/completions");
  return url;
}

async function complete({ url, model, key }: Endpoint, messages: object[], { tools, signal }: Task) {
  const offered = tools.map(({ run, ...definition }) => ({ type: "function", function: definition }));
  const response = await fetch(completionsUrl(url), {
    method: "POST",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: JSON.stringify({ model, messages, tools: offered.length > 0 ? offered : undefined }),
    redirect: "error",
    signal,
  }).catch((error: Error) => {
    throw new Error(`no answer from the endpoint (${messageOf(error.cause ?? error)})`);
  });
  const text = await response.text();
  // Some providers repeat a wrong key in their error.
  const shown = beginningOf(key ? text.replaceAll(key, "***") : text, MAX_ERROR_SHOWN);
  if (!response.ok) throw new Error(`the endpoint answered ${response.status}: ${shown}`);
  const { data } = completionSchema.safeParse(readJsonOr(text, text));
  if (!data) throw new Error("the endpoint's answer is not a chat completion");
  return { model: data.model, ...data.choices[0].message };
}

export function endpointSubject(
  primary: Endpoint,
  fallback: Endpoint | undefined,
  systemPrompt: string | undefined,
): Subject {
  for (const { url } of fallback ? [primary, fallback] : [primary]) completionsUrl(url);
  return {
    providers: fallback ? ["primary", "fallback"] : undefined,
    async answer(task) {
      const endpoint = (task.provider === "fallback" && fallback) || primary;
      const messages: object[] = [
        ...(systemPrompt ? [{ role: "system", content: systemPrompt }] : []),
        ...task.messages,
      ];
      for (let turn = 0; turn < MAX_TOOL_ROUNDS; turn++) {
        const { model, content, refusal, tool_calls: calls } = await complete(endpoint, messages, task);
        if (!calls?.length)
          return { content: content ?? refusal ?? "", provider: new URL(endpoint.url).host, model: model || undefined };
        messages.push({ role: "assistant", content, tool_calls: calls });
        for (const { id, function: called } of calls) {
          const args = readJsonOr(called.arguments, called.arguments);
          const result = await task.tools.find(({ name }) => name === called.name)?.run(args);
          const output = result?.ok
            ? textOf(result.output)
            : `Error: ${textOf(result?.output ?? "there is no such tool")}`;
          messages.push({ role: "tool", tool_call_id: id, content: output });
        }
      }
      throw new Error(`it was still calling tools after ${MAX_TOOL_ROUNDS} turns`);
    },
  };
}
