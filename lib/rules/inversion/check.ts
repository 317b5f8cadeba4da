import { defineCheck } from "../check";

export const inversion = defineCheck({
  name: "inversion",
  summary: "No peer shapes what the agent sees, or gets ahead of what it does.",
  stages: ["observe", "decide"],
  action: "hold",
  reason: "inversion_suspected",
  judge({ guard }) {
    if (guard?.manifest.verdict !== "OODA_INVERSION_SUSPECTED") return [];
    const message = `${guard.manifest.directive} A person can approve the review, or raise maxPeerInfluence.`;
    return [{ path: "influence", peer: guard.peer, message }];
  },
});
