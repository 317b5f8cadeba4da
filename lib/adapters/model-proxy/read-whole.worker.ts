// All the work on a reply that is not streamed.
import { asBuffer } from "@/lib/base/pool/bytes";
import { defineTask } from "@/lib/base/pool/task";
import { maskedAnswer } from "@/lib/features/fleet/upstreams/provider-key";
import { type Reply, Withheld } from "@/lib/formats/providers/protocol";
import { PROTOCOLS } from "@/lib/formats/providers/protocols";
import { checkSize, upstreamJson } from "@/lib/formats/providers/reply";
import { type Answer, type Question, readOf } from "./read-reply";

export default defineTask("read-whole", ({ question, body }: { question: Question; body: Uint8Array }): Answer => {
  const text = maskedAnswer(asBuffer(body).toString(), question.providerKey);
  let paidFor: Reply = { text: "", calls: [], writtenChars: text.length };
  try {
    paidFor = PROTOCOLS[question.protocol].readReply(upstreamJson(text), question.expects);
    checkSize(paidFor);
    return { reply: readOf(paidFor, question), body: Buffer.from(text) };
  } catch (error) {
    if (!(error instanceof Withheld)) throw error;
    const { code, message, reply = paidFor } = error;
    return { reply: readOf(reply, question), body: new Uint8Array(), withheld: { code, message } };
  }
});
