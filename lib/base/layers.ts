/** Where a failure can lie. The SDK has its own list, since it is published alone and nothing here may import it. */
export const LAYERS = [
  "agent",
  "model",
  "provider",
  "tool",
  "retrieval",
  "memory",
  "gateway",
  "store",
  "interface",
] as const;
export type Layer = (typeof LAYERS)[number];

export const isLayer = (text: string | undefined): text is Layer => LAYERS.some((layer) => layer === text);
