"use client";
import { OctagonMinus } from "lucide-react";
import { useCan } from "@/components/live/session";
import { sendToCore } from "@/components/live/use-command";
import { FormDialog } from "@/components/ui/dialog";
import { Input } from "@/components/ui/field";
import { describeScope, type Scope } from "@/lib/halts/scope";

/** Halts one scope, from wherever that scope is shown. */
export function HaltButton({ scope, label, small }: { scope: Scope; label: string; small?: boolean }) {
  if (!useCan("operator")) return null;
  return (
    <FormDialog
      trigger={
        <>
          <OctagonMinus aria-hidden />
          {label}
        </>
      }
      triggerVariant={scope.kind === "fleet" ? "stop" : "plain"}
      small={small}
      title={`Halt ${describeScope(scope)}`}
      submitLabel="Halt now"
      variant="stop"
      submit={({ text }) => sendToCore("POST", "/v1/halts", { scope, reason: text("reason") })}
    >
      <Input label="Reason" name="reason" required autoComplete="off" />
    </FormDialog>
  );
}

export function KillSwitch() {
  return <HaltButton scope={{ kind: "fleet" }} label="Kill switch" />;
}
