// Answers that are worked out from thousands of entries.
import { describeContest } from "@/lib/features/peers/contest-list";
import { agentSurfaces } from "@/lib/features/peers/surfaces";
import { traceForward } from "@/lib/features/peers/trace";
import { defineReads, type Source } from "@/lib/features/reader/reads";
import { suggestPolicy } from "@/lib/offline/suggest-policy";
import { type Drafted, previewDraft } from "@/lib/offline/writing/preview";
import { readTraffic } from "@/lib/offline/writing/traffic";
import type { PolicyOwner } from "@/lib/rules/layers/owner";

export default defineReads("studies", {
  contest: ({ db }: Source, id: number, before?: number) => describeContest(db, id, before),
  surfaces: async ({ db }: Source, agent: string) => ({ surfaces: await agentSurfaces(db, agent) }),
  trace: ({ db }: Source, seq: number) => traceForward(db, seq),
  traffic: ({ db }: Source, owner: PolicyOwner, seq?: number) => readTraffic(db, owner, seq),
  preview: ({ db }: Source, drafted: Drafted, seq?: number) => previewDraft(db, drafted, seq),
  suggestion: ({ db }: Source, agent: string) => suggestPolicy(db, agent),
});
