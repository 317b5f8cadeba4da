import type { Measure } from "@/lib/rollups/measure";

export const measureInvariants: Measure = () => {};
