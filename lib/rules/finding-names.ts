// Each rule of a policy is counted, muted and calibrated by itself, as a check is. So it has a name like a check's.

export const RULE_CHECK = "rule";
const RULE_PREFIX = `${RULE_CHECK}:`;

/** The check's name, or `rule:NAME`. */
export const nameOfFinding = ({ check, code }: { check: string; code?: string | null }): string =>
  check === RULE_CHECK && code ? RULE_PREFIX + code : check;

/** The reverse. Only a rule's name gives a code. */
export const findingNamed = (name: string): { check: string; code?: string } =>
  name.startsWith(RULE_PREFIX) ? { check: RULE_CHECK, code: name.slice(RULE_PREFIX.length) } : { check: name };

export const checkNamedBy = (name: string): string => findingNamed(name).check;
