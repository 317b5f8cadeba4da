import type { ReactNode } from "react";
import { formatMicroUsd, plural } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { Name, Prose } from "@/components/ui/text";
import type { ModelAnswer } from "@/lib/rules/checks/model-answer";

const SAID = { yes: "said yes", no: "said no", unknown: "could not tell", none: "gave no answer" };

function costOf({ cost, reuses }: ModelAnswer): ReactNode {
  if (reuses !== undefined) return <Link href={`/ledger/${reuses}`}>reused from entry {reuses}</Link>;
  if (cost?.tokens === undefined) return "no cost reported";
  return `${plural(cost.tokens, "token")}, ${cost.microUsd === undefined ? "no price known" : formatMicroUsd(cost.microUsd)}`;
}

/** The reason for anything but a yes is in the step's finding. */
export function ModelAnswers({ answers }: { answers: ModelAnswer[] }) {
  return answers.map((given, index) => (
    <p key={index} className="text-muted text-xs">
      Asked <Name className="font-mono">{given.rule}</Name>: <Name>{given.model ?? "the model"}</Name>{" "}
      {SAID[given.answer]} ({costOf(given)}). {given.answer === "yes" && <Prose>{given.reason}</Prose>}
    </p>
  ));
}
