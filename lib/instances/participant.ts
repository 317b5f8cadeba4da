import type { Participant } from "@/lib/runs/participant";

export const trackInstance: Participant = () => ({});
