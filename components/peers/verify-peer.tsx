"use client";
import { verifyPeer } from "@/app/(dashboard)/peers/actions";
import { FormDialog } from "@/components/ui/dialog";
import { optionsOf, ReasonField, Select } from "@/components/ui/field";
import { plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { Name } from "@/components/ui/text";
import { keyOf } from "@/lib/base/answer-fields";
import { ANOTHER_TEAM } from "@/lib/rules/scope";

const FINDINGS = { not_modelling: "It does not model the agent", benign: "It may model the agent, but is benign" };
const TERMS = [1, 7, 30, 90, 365].map((days) => ({ value: String(days), label: plural(days, "day") }));

/** A button that records a person's verification of a peer. */
export function VerifyPeer({ agent, peer, small }: { agent: string; peer: string; small?: boolean }) {
  if (peer === ANOTHER_TEAM) return null;
  return (
    <FormDialog
      small={small}
      needs="operator"
      trigger="Verify peer"
      title={
        <>
          Verify <Name>{peer}</Name> for <Name>{agent}</Name>
        </>
      }
      submitLabel="Verify"
      submit={({ text, choice }) =>
        verifyPeer({
          name: agent,
          peer,
          finding: choice("finding", keyOf(FINDINGS).options),
          reason: text("reason"),
          days: Number(text("days")),
        })
      }
      result={() => <Notice tone="good">Verified. A step that is already held still needs its review.</Notice>}
    >
      <p className="text-muted">
        Until the verification expires, this peer will not hold or halt the agent’s runs. New evidence that it
        anticipates the agent cancels a finding that it does not model the agent, but not one that it is benign.
      </p>
      <Select label="What you found" name="finding" options={optionsOf(FINDINGS)} />
      <ReasonField />
      <Select label="Expires in" name="days" options={TERMS} defaultValue="30" />
    </FormDialog>
  );
}
