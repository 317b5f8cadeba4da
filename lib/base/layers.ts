/** Where a failure can lie. */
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
