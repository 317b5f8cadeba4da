"use client";
import { useCan, useFleet } from "@/components/live/session";
import { sendToCore } from "@/components/live/use-command";
import { FormDialog } from "@/components/ui/dialog";
import { Input } from "@/components/ui/field";
import { Notice } from "@/components/ui/notice";
import { Prose } from "@/components/ui/text";
import { apiPath } from "@/lib/common/call-core";
import { describeScope } from "@/lib/halts/scope";

export function HaltBanner() {
  const [{ halts }, canResume] = [useFleet(), useCan("oncall")];
  return halts.map(({ id, scope, reason }) => (
    <Notice
      key={id}
      tone="bad"
      actions={
        canResume && (
          <FormDialog
            small
            trigger="Resume"
            title="Release this halt"
            submitLabel="Release"
            submit={({ text }) => sendToCore("POST", apiPath`/v1/halts/${id}/release`, { reason: text("reason") })}
          >
            <Input label="Reason" name="reason" required />
          </FormDialog>
        )
      }
    >
      A halt is recorded over {describeScope(scope)}: <Prose>{reason}</Prose>
    </Notice>
  ));
}
