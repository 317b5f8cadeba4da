import { measureInvariants } from "@/lib/invariants/measure";
import { measurePeers } from "@/lib/peers/measure";
import { measureReviews } from "@/lib/reviews/measure";
import { measureSteps } from "@/lib/runs/measure";
import type { Measure } from "./measure";

export const MEASURES: readonly Measure[] = [measureSteps, measurePeers, measureReviews, measureInvariants];
