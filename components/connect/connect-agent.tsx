"use client";
import { CopyBlock } from "@/components/ui/copy";

const snippet = (url: string, key: string) => `import { setTimeout as sleep } from "node:timers/promises";
import { supervise } from "@checksix/sdk";

await supervise({
  url: ${JSON.stringify(url)},
  key: ${JSON.stringify(key)},
  observe: ({ cycle }) => \`Ticket \${cycle} has arrived.\`,
  orient: (observation) => \`\${observation} It needs an answer.\`,
  decide: (_, { cycle }) => (cycle > 30 ? { done: true } : { tool: "answer", args: { ticket: cycle } }),
  act: ({ args }, { signal }) => sleep(2000, \`Answered ticket \${args.ticket}.\`, { signal }),
});
`;

/** Shown once, with the key, when an agent is added. */
export function ConnectAgent({ agentKey }: { agent: string; agentKey: string }) {
  return (
    <div className="flex flex-col gap-3">
      <p>Copy the key now: it is not shown again.</p>
      <CopyBlock label="Key" text={agentKey} />
      <p>Save this as agent.mjs in the Checksix folder, and run it with node.</p>
      <CopyBlock label="Snippet" text={snippet(location.origin, agentKey)} />
    </div>
  );
}
