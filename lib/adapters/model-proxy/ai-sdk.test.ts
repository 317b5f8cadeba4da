// The AI SDK's providers read an answer more strictly than the clients of OpenAI and Anthropic do.
import { generateText, stepCountIs, streamText, tool } from "ai";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { testServer } from "@/lib/testing/server";
import { PROXIED } from "@/lib/testing/ways-in/assemble";
import { startUpstream } from "@/lib/testing/ways-in/upstream";

describe.each(Object.entries(PROXIED))("%s", (_, { baseUrl, aiModel }) => {
  test.each([false, true])("a loop runs what is permitted, and is told of a refusal (streamed: %s)", async (stream) => {
    const { admin, core, url } = await testServer();
    const upstream = await startUpstream();
    onTestFinished(upstream.close);
    await upstream.attach(admin);
    const { key } = await admin.addAgent("billing", { tools: { search: {} }, checks: { "allow-list": "deny" } });
    const ran = [];
    const recording = tool({ inputSchema: z.object({ what: z.string() }), execute: ({ what }) => ran.push(what) });

    async function loop(prompt) {
      const model = aiModel({ baseURL: url + baseUrl, apiKey: key });
      const tools = { search: recording, purge: recording };
      const options = { model, prompt, tools, maxOutputTokens: 100, stopWhen: stepCountIs(3) };
      if (!stream) return (await generateText(options)).text;
      const result = streamText({ ...options, onError() {} });
      for await (const part of result.fullStream) if (part.type === "error") throw part.error;
      return result.text;
    }

    const search = (what) => ({ tool: "search", args: { what } });
    upstream.script.push({ text: "Let me look.", calls: [search("order"), search("parcel")] });
    expect([await loop("Where is it?"), ran]).toEqual(["That is all.", ["order", "parcel"]]);
    upstream.script.push({ text: "Tidying.", calls: [search("old"), { tool: "purge", args: { what: "all" } }] });
    await expect(loop("Tidy up")).rejects.toMatchObject({
      message: expect.stringMatching(/^Checksix denied this step/),
    });
    expect([ran.length, upstream.received.length, await core.db.permit.count()]).toEqual([2, 3, 0]);
  });
});
