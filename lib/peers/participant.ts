import type { Participant } from "@/lib/runs/participant";

export const watchPeers: Participant = () => ({});
