import { rosterView } from "@/lib/agents/roster";
import type { Store } from "@/lib/ledger/store";
import { coveringHalt, haltsView } from "./in-force";

export type FleetStatus = Awaited<ReturnType<typeof fleetStatus>>;

export async function fleetStatus({ writer }: Store) {
  await writer.catchUp();
  const [halts, roster] = [await writer.view(haltsView), await writer.view(rosterView)];
  const agents = [...roster.values()].map(({ name, tags, policy }) => ({
    name,
    tags,
    mode: policy.mode,
    halted: coveringHalt(halts, [{ agent: name }], roster) !== undefined,
  }));
  return { seq: writer.size, halts, agents };
}
