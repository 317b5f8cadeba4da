import { matchesGlob } from "../policy/globs";
import { defineCheck, type Objection } from "./check";

export const source = defineCheck({
  name: "source",
  summary: "Observations come only from the sources that the policy allows.",
  stages: ["observe"],
  action: "halt",
  judge({ step, guard, policy: { sources } }) {
    if (!sources) return [];
    // An observation that names no source is taken as external.
    const { kind = "EXTERNAL", channel, origin, peer: named } = step.source ?? {};
    const peer = named ?? (origin === undefined ? undefined : guard?.provenance?.peer);
    // An origin with no provenance is the agent's own step.
    const isOfPeer = peer !== undefined || (kind === "PEER_INFLUENCED" && origin === undefined);
    const objection = (field: string, allowed: string[] | undefined, given: string | undefined): Objection[] => {
      if (!allowed || allowed.some((pattern) => matchesGlob(pattern, given ?? ""))) return [];
      const fault = given === undefined ? `The observation names no ${field}` : `This ${field} is not allowed`;
      return [
        {
          code: field,
          path: `source.${field}`,
          message: `${fault}. Use one of sources.${field}s in the policy, or add it there.`,
        },
      ];
    };
    return [
      ...objection("kind", sources.kinds, kind),
      ...(kind === "SELF" && channel === undefined ? [] : objection("channel", sources.channels, channel)),
      ...(isOfPeer ? objection("peer", sources.peers, peer) : []),
    ];
  },
});
