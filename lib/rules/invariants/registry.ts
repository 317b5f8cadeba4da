import type { Check } from "../check";

export const INVARIANT_CHECKS: readonly Check[] = [];
