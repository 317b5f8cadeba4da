import { matchesGlob } from "../policy/tools";
import { defineCheck, type Objection } from "./check";

export const source = defineCheck({
  name: "source",
  summary: "Observations come only from the sources that the policy allows.",
  stages: ["observe"],
  action: "halt",
  judge({ step, policy: { sources } }) {
    if (!sources) return [];
    // An observation that names no source is taken as external.
    const { kind = "EXTERNAL", channel, peer } = step.source ?? {};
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
      ...(kind === "PEER_INFLUENCED" || peer !== undefined ? objection("peer", sources.peers, peer) : []),
    ];
  },
});
