"use client";
import { OctagonMinus } from "lucide-react";
import { useState } from "react";
import { useConnection } from "@/components/live/connection";
import { useRefusal, useWidestScope } from "@/components/live/session";
import { sendToCore } from "@/components/live/use-command";
import { Dialog } from "@/components/ui/dialog";
import { Input, ReasonField } from "@/components/ui/field";
import { Form, type Values } from "@/components/ui/form";
import { withQuery } from "@/components/ui/links";
import { RoleButton } from "@/components/ui/role-button";
import { describeScope } from "@/lib/features/kill-switch/halts/scope";
import type { Scope } from "@/lib/rules/scope";
import { HaltPreview, ScopeFields } from "./scope-fields";

/** `crypto.randomUUID` is missing from pages that are served over plain HTTP. */
const newRequestId = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

const EMERGENCY_LINK = (
  <a href="/emergency" className="link">
    emergency page
  </a>
);

function TokenField() {
  const hint = <>Your sign-in cannot halt any more. Give a token, or use your password on the {EMERGENCY_LINK}.</>;
  return <Input label="Token" name="token" type="password" autoComplete="one-time-code" pattern="[ -~]*" hint={hint} />;
}

function HaltDialog({ initial, isSwitch, onClose }: { initial: Scope; isSwitch?: boolean; onClose(): void }) {
  const [scope, setScope] = useState(initial);
  const [requestId, setRequestId] = useState(newRequestId);
  const [wasRefused, setWasRefused] = useState(false);
  const needsToken = useConnection().state === "signed-out" || wasRefused;
  /** Sending again after an answer that never came makes no second halt. */
  async function halt({ text, optional }: Values) {
    const token = optional("token");
    const headers = token ? { authorization: `Bearer ${token}` } : undefined;
    const result = await sendToCore("POST /v1/halts", { body: { scope, reason: text("reason"), requestId }, headers });
    if ([401, 403].includes(result.failure?.status ?? 0)) setWasRefused(true);
    if (["halt_released", "halt_state_unknown"].includes(result.failure?.code ?? "")) setRequestId(newRequestId());
    // The fault is then the token's, and not the sign-in's.
    return token && result.failure?.status === 401 ? { failure: { ...result.failure, code: "token_refused" } } : result;
  }
  function done({ id }: { id: string }) {
    // A screen that is signed out cannot show the halt.
    if (needsToken) return location.assign(withQuery("/emergency", { halt: id }));
    onClose();
    // The banner that says who has stopped is at the top.
    scrollTo(0, 0);
  }
  return (
    <Dialog title={`Halt ${describeScope(scope)}`} onClose={onClose}>
      <Form isRepeatable submitLabel="Halt now" variant="stop" submit={halt} onDone={done} onCancel={onClose}>
        <ReasonField enterKeyHint="send" />
        {isSwitch && <ScopeFields scope={scope} onChange={setScope} />}
        {needsToken ? <TokenField /> : <HaltPreview scope={scope} />}
      </Form>
    </Dialog>
  );
}

interface HaltButtonProps {
  scope: Scope;
  label: string;
  small?: boolean;
  /** The kill switch itself, which offers every other scope too. */
  isSwitch?: boolean;
}

/** Halts one scope, from wherever that scope is shown. */
export function HaltButton({ scope, label, small, isSwitch }: HaltButtonProps) {
  const [open, setOpen] = useState(false);
  const refusal = useRefusal("operator", scope);
  const why = refusal && (
    <>
      {refusal} With the on-call token, you can halt from the {EMERGENCY_LINK}.
    </>
  );
  return (
    <>
      <RoleButton
        needs="operator"
        over={scope}
        lockedBecause={why}
        variant={isSwitch ? "stop" : "plain"}
        small={small}
        onClick={() => setOpen(true)}
      >
        <OctagonMinus aria-hidden />
        {label}
      </RoleButton>
      {open && <HaltDialog initial={scope} isSwitch={isSwitch} onClose={() => setOpen(false)} />}
    </>
  );
}

export function KillSwitch() {
  return <HaltButton isSwitch scope={useWidestScope()} label="Kill switch" />;
}
