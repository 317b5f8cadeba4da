import { shareField } from "../fields";

export const DEFAULT_MAX_PEER_INFLUENCE = 0.5;

export const inversionSettings = {
  policy: { maxPeerInfluence: shareField.optional() },
  tool: {},
};
