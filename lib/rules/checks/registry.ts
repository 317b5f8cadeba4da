import type { Check } from "../check";
import { INVARIANT_CHECKS } from "../invariants/registry";
import { inversion } from "../inversion/check";
import { allowList } from "./allow-list";
import { approval } from "./approval";
import { budget } from "./budget";
import { cycleLimit } from "./cycle-limit";

/** Among equally grave findings, the earlier check gives the answer its reason. */
export const CHECKS: readonly Check[] = [cycleLimit, allowList, budget, inversion, approval, ...INVARIANT_CHECKS];
