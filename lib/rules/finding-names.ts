// Each rule of a policy is counted, muted and calibrated by itself, as a check is. So it has a name like a check's.

export const RULE_CHECK = "rule";
const RULE_PREFIX = `${RULE_CHECK}:`;

/** The check's name, or `rule:NAME`. */
export const nameOfFinding = ({ check, code }: { check: string; code?: string }): string =>
  check === RULE_CHECK && code !== undefined ? RULE_PREFIX + code : check;

export const ruleNamedBy = (name: string): string | undefined =>
  name.startsWith(RULE_PREFIX) ? name.slice(RULE_PREFIX.length) : undefined;

export const checkNamedBy = (name: string): string => (name.startsWith(RULE_PREFIX) ? RULE_CHECK : name);
