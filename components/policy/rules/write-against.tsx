import { ButtonLink } from "@/components/ui/button";
import { withQuery } from "@/components/ui/links";
import type { Leaf } from "@/lib/ledger/leaf";

/** No rule judges a thought. For a result, the rule is written against its call. */
export function WriteRuleAgainst({ leaf: { kind, seq, agent, stage } }: { leaf: Leaf }) {
  if (kind !== "step" || stage === "orient") return null;
  return (
    <ButtonLink small href={withQuery("/policy", { agent, against: seq })}>
      Write a rule against this
    </ButtonLink>
  );
}
