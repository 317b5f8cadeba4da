import type { Measure } from "@/lib/rollups/measure";

export const measureReviews: Measure = () => {};
