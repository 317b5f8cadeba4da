"use client";
import { OctagonMinus } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/components/live/session";
import { sendToCore } from "@/components/live/use-command";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { ReasonField } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { describeScope, type Scope } from "@/lib/halts/scope";
import { HaltPreview, ScopeFields } from "./scope-fields";

function HaltDialog({ initial, onClose }: { initial: Scope; onClose(): void }) {
  const [scope, setScope] = useState(initial);
  function done() {
    onClose();
    // The banner that says who has stopped is at the top.
    scrollTo(0, 0);
  }
  return (
    <Dialog title={`Halt ${describeScope(scope)}`} onClose={onClose}>
      <Form
        submitLabel="Halt now"
        variant="stop"
        submit={({ text }) => sendToCore("POST", "/v1/halts", { scope, reason: text("reason") })}
        onDone={done}
        onCancel={onClose}
      >
        <ReasonField enterKeyHint="send" />
        {initial.kind === "fleet" && <ScopeFields scope={scope} onChange={setScope} />}
        <HaltPreview scope={scope} />
      </Form>
    </Dialog>
  );
}

/** Halts one scope, from wherever that scope is shown. */
export function HaltButton({ scope, label, small }: { scope: Scope; label: string; small?: boolean }) {
  const [open, setOpen] = useState(false);
  if (!useCan("operator")) return null;
  return (
    <>
      <Button variant={scope.kind === "fleet" ? "stop" : "plain"} small={small} onClick={() => setOpen(true)}>
        <OctagonMinus aria-hidden />
        {label}
      </Button>
      {open && <HaltDialog initial={scope} onClose={() => setOpen(false)} />}
    </>
  );
}

export function KillSwitch() {
  return <HaltButton scope={{ kind: "fleet" }} label="Kill switch" />;
}
