import { agentNamed, rosterView } from "@/lib/agents/roster";
import { invalid } from "@/lib/common/problem";
import type { Actor } from "@/lib/ledger/leaf";
import type { Store } from "@/lib/ledger/store";
import { validatePolicy } from "@/lib/rules/policy/validate";
import { FLEET } from "./current";

export function savePolicy(store: Store, actor: Actor, agent: string, input: unknown) {
  const validation = validatePolicy(input);
  if (validation.faults) throw invalid(validation.faults[0].path, validation.faults[0].message);
  const { document } = validation;
  return store.writer.write(async (tx) => {
    if (agent !== FLEET) agentNamed(await tx.view(rosterView), agent);
    const latest = await tx.db.policyVersion.findFirst({ where: { agent }, orderBy: { version: "desc" } });
    const version = (latest?.version ?? 0) + 1;
    const { seq, at } = tx.append(
      { kind: "policy.saved", actor, agent: agent || undefined, facts: { version } },
      { content: { document } },
    );
    await tx.db.policyVersion.create({ data: { agent, version, document: JSON.stringify(document), seq, at, actor } });
    return { version };
  });
}
