import { Problem } from "@/lib/base/problem";
import { agentNamed, rosterView } from "@/lib/features/fleet/agents/roster";
import type { Store } from "@/lib/ledger/store";
import { entryFor } from "@/lib/rules/policy/globs";
import type { ProtocolName } from "./fields";
import { servesAgent } from "./queries";
import { openUpstream, type StoredUpstream, type Upstream, upstreamsView } from "./upstreams";

const HOW_TO_SET = "An admin sets one on the Upstreams screen, or with PUT /v1/upstreams/NAME.";

const notSet = (message: string) =>
  new Problem(403, "upstream_not_set", `${message} ${HOW_TO_SET}`, { layer: "gateway" });

/** The upstreams of one protocol that an agent may use. */
export class UpstreamChoice {
  static async of(store: Store, protocol: ProtocolName, agent: string): Promise<UpstreamChoice> {
    const { tags } = agentNamed(await store.writer.view(rosterView), agent);
    const all = (await store.writer.view(upstreamsView)).filter((upstream) => upstream.protocol === protocol);
    const open = all.filter((upstream) => servesAgent(upstream, tags));
    if (open.length === 0)
      throw notSet(`No ${protocol} upstream is set${all.length > 0 ? " for this agent's tags" : ""}.`);
    // Of two that name a model alike, the one that is meant for this agent goes first.
    const ranked = open.sort((one, other) => Number(other.tags.length > 0) - Number(one.tags.length > 0));
    return new UpstreamChoice(store, protocol, ranked);
  }

  private constructor(
    private readonly store: Store,
    private readonly protocol: ProtocolName,
    private readonly ranked: StoredUpstream[],
  ) {}

  /** A key that cannot be decrypted stops only the requests that need it. */
  get keys(): string[] {
    return this.ranked.flatMap((stored) => {
      try {
        return openUpstream(this.store, stored).key ?? [];
      } catch {
        return [];
      }
    });
  }

  /** A request that names no model, such as one for the list of them, can go to any. */
  forModel(model: string | undefined): Upstream {
    const { ranked } = this;
    const byGlob = Object.fromEntries(ranked.toReversed().flatMap((each) => each.models.map((glob) => [glob, each])));
    const general = ranked.find(({ models }) => models.length === 0);
    const chosen = model === undefined ? (general ?? ranked[0]) : (entryFor(byGlob, model) ?? general);
    if (!chosen) throw notSet(`No ${this.protocol} upstream serves the model ${JSON.stringify(model)} to this agent.`);
    return openUpstream(this.store, chosen);
  }
}
