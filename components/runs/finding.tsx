"use client";
import { Eye } from "lucide-react";
import { usePerson } from "@/components/live/session";
import { Badge, OutcomeBadge } from "@/components/ui/badge";
import { Code, Sentence } from "@/components/ui/text";
import type { Finding } from "@/lib/rules/checks/check";
import { nameOfFinding } from "@/lib/rules/finding-names";
import { RuleExplanation } from "./rule-explanation";

function ActionBadge({ finding: { action, wouldHave } }: { finding: Finding }) {
  return wouldHave ? (
    <Badge tone="warn" icon={Eye}>
      would {wouldHave}
    </Badge>
  ) : (
    <OutcomeBadge outcome={action} />
  );
}

export function FindingLine({ finding }: { finding: Finding }) {
  // A message can quote the step, so it is withheld with the content.
  const { readsContent } = usePerson();
  return (
    <div>
      <p className="space-x-1.5">
        <ActionBadge finding={finding} /> <Code>{nameOfFinding(finding)}</Code>{" "}
        {readsContent && <Sentence>{finding.message}</Sentence>}
      </p>
      {readsContent && finding.explanation && <RuleExplanation explanation={finding.explanation} />}
    </div>
  );
}
