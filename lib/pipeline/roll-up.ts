import { measureInvariants } from "@/lib/features/invariants/measure";
import { measurePeers } from "@/lib/features/peers/measure";
import { measureReviews } from "@/lib/features/reviews/measure";
import type { Measure } from "@/lib/features/rollups/measure";
import { measureSteps } from "@/lib/features/runs/measure";

export const MEASURES: readonly Measure[] = [measureSteps, measurePeers, measureReviews, measureInvariants];
