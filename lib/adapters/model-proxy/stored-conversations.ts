// Conversations that OpenAI stores. A model will read what goes in, and a client may run what comes out.
import { z } from "zod";
import { Memos } from "@/lib/adapters/memos";
import { type JsonObject, writeJson } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { Problem } from "@/lib/base/problem";
import { checked } from "@/lib/formats/providers/reply";
import { responses } from "@/lib/formats/providers/responses";
import { jsonField } from "@/lib/rules/fields";
import { readWhole } from "./call-upstream";
import { Exchange } from "./exchange";
import { Flight, type ProxyCall } from "./flight";
import { openai } from "./providers";
import { parseUpstreamJson } from "./relay-stream";
import { deliveredItems } from "./withheld-items";

const requestSchema = z.object({ items: z.array(jsonField).nullish() });
const answerSchema = z.looseObject({ id: z.string().optional(), data: z.array(jsonField).optional() });

/** `answer` is a page of items, or one item. */
async function withoutWithheld(memos: Memos, answer: z.output<typeof answerSchema>, whole: string): Promise<string> {
  const items = answer.data ?? [answer as JsonObject];
  const data = await deliveredItems(memos, items);
  if (data.length === items.length) return whole;
  if (answer.data) return writeJson({ ...answer, data });
  throw new Problem(403, "item_withheld", "This item is part of a reply that Checksix did not deliver.");
}

export async function proxyConversation(
  call: ProxyCall,
  id: string | undefined,
  answersWithItems: boolean,
): Promise<void> {
  const flight = await Flight.open(openai, call);
  const read = (body: unknown) => responses({ input: parse(requestSchema, body).items, conversation: id });
  const exchange = await Exchange.open(flight, "storage", read);
  try {
    await exchange.admit();
    const reply = await flight.send();
    let whole = await readWhole(reply, flight.upstream);
    if ((reply.statusCode ?? 0) >= 300) await exchange.giveUp();
    else {
      const answer = checked(answerSchema, parseUpstreamJson(whole));
      await exchange.stored(id ?? answer.id);
      if (answersWithItems) whole = await withoutWithheld(new Memos(call.core, call.caller.name), answer, whole);
    }
    flight.answer(reply, whole);
  } catch (thrown) {
    throw await exchange.fail(thrown);
  } finally {
    flight.end();
  }
}
