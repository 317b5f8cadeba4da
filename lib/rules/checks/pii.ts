import type { Policy } from "../policy/schema";
import type { Action, PiiType } from "../vocabulary";
import { defineCheck, type Objection } from "./check";
import { objectionsTo } from "./sensitive";

/** Most runs that serve a customer hold an email address or a phone number, so those are only recorded. */
export const PII_TYPES: Record<PiiType, { noun: string; action: Action }> = {
  email: { noun: "an email address", action: "shadow" },
  phone: { noun: "a phone number", action: "shadow" },
  ip: { noun: "an IP address", action: "shadow" },
  card: { noun: "a payment card number", action: "flag" },
  iban: { noun: "an IBAN", action: "flag" },
  national_id: { noun: "a national identity number", action: "flag" },
};

const ADVICE = "Remove it unless the task needs it.";

function piiObjection(kind: string, policy: Policy): Objection {
  if (kind === "custom") return { action: "halt", message: `This matches one of the policy's patterns.pii. ${ADVICE}` };
  const { noun, action } = PII_TYPES[kind as PiiType];
  const chosen = policy.pii?.[kind as PiiType];
  return { action: chosen ?? action, atMost: chosen, message: `This looks like ${noun}. ${ADVICE}` };
}

export const pii = defineCheck({
  name: "pii",
  summary: "Personal data is noticed: emails, phones, IP addresses, cards, IBANs and national ids.",
  stages: ["observe", "decide", "act", "respond"],
  action: "flag",
  backtest: { content: "findsMasked", reweigh: piiObjection },
  scan: (_step, policy, { passages }) =>
    objectionsTo(
      passages,
      ({ personalData }) => personalData,
      (kind) => piiObjection(kind, policy),
    ),
  judge: (_facts, objections) => objections,
});
