import type { Check } from "../check";
import { INVARIANT_CHECKS } from "../invariants/registry";
import { inversion } from "../inversion/check";
import { allowList } from "./allow-list";
import { approval } from "./approval";
import { budget } from "./budget";
import { citation } from "./citation";
import { cycleLimit } from "./cycle-limit";
import { dailyBudget } from "./daily-budget";
import { failureStreak } from "./failure-streak";
import { garbage } from "./garbage";
import { grounding } from "./grounding";
import { hiddenError } from "./hidden-error";
import { injection } from "./injection";
import { intent } from "./intent";
import { lapsedPermit } from "./lapsed-permit";
import { length } from "./length";
import { loop } from "./loop";
import { outputSchema } from "./output-schema";
import { pii } from "./pii";
import { rateLimit } from "./rate-limit";
import { schema } from "./schema";
import { secret } from "./secret";
import { source } from "./source";
import { status } from "./status";
import { toolDescription } from "./tool-description";

/** Among equally grave findings, the earlier check gives the answer its reason. */
export const CHECKS: readonly Check[] = [
  cycleLimit,
  allowList,
  schema,
  budget,
  dailyBudget,
  rateLimit,
  loop,
  inversion,
  approval,
  source,
  toolDescription,
  injection,
  secret,
  pii,
  garbage,
  intent,
  length,
  citation,
  grounding,
  status,
  outputSchema,
  hiddenError,
  failureStreak,
  lapsedPermit,
  ...INVARIANT_CHECKS,
];
