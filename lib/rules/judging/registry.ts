import { allowList } from "../checks/allow-list";
import { approval } from "../checks/approval";
import { budget } from "../checks/budget";
import type { Check } from "../checks/check";
import { citation } from "../checks/citation";
import { cycleLimit } from "../checks/cycle-limit";
import { dailyBudget } from "../checks/daily-budget";
import { failureStreak } from "../checks/failure-streak";
import { garbage } from "../checks/garbage";
import { grounding } from "../checks/grounding";
import { hiddenError } from "../checks/hidden-error";
import { injection } from "../checks/injection";
import { intent } from "../checks/intent";
import { inversion } from "../checks/inversion";
import { lapsedPermit } from "../checks/lapsed-permit";
import { length } from "../checks/length";
import { loop } from "../checks/loop";
import { outputSchema } from "../checks/output-schema";
import { pii } from "../checks/pii";
import { rateLimit } from "../checks/rate-limit";
import { rule } from "../checks/rule";
import { schema } from "../checks/schema";
import { secret } from "../checks/secret";
import { source } from "../checks/source";
import { status } from "../checks/status";
import { toolDescription } from "../checks/tool-description";
import { INVARIANT_CHECKS } from "../invariants/registry";

/** Among equally grave findings, the earlier check gives the answer its reason. */
export const CHECKS: readonly Check[] = [
  cycleLimit,
  allowList,
  schema,
  rule,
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
