import type { Core } from "@/lib/features/core";
import type { AgentCaller } from "@/lib/features/fleet/people/caller";
import { acknowledgeHalt } from "@/lib/features/kill-switch/halts/acknowledge-halt";
import type { Acknowledgement } from "@/lib/features/kill-switch/halts/acknowledgement";
import { idOf } from "@/lib/features/kill-switch/instances/identity";
import { signalHub } from "./signal-hub";

/** An instance may hold a halted run that the core did not know it had. Its signal then goes on listing the halt. */
export async function hearAnswer(core: Core, caller: AgentCaller, haltId: string, answer: Acknowledgement) {
  await acknowledgeHalt(core, caller, haltId, answer);
  if (answer.affected) core.service(signalHub).keepListing(haltId, idOf(caller.name, answer.instance));
}
