"use client";
import { CurrentPasswordField } from "@/components/access/proof-fields";
import { sendToCore } from "@/components/live/use-command";
import { FormDialog } from "@/components/ui/dialog";
import { Input } from "@/components/ui/field";
import type { Values } from "@/components/ui/form";
import { Notice } from "@/components/ui/notice";
import type { Failure } from "@/lib/base/answer-fields";
import type { Result } from "@/lib/base/result";

const MISTYPED: Failure = {
  status: 400,
  code: "passwords_differ",
  layer: "interface",
  path: "again",
  message: "The two new passwords differ.",
};

async function submit({ text }: Values): Promise<Result> {
  const [currentPassword, newPassword] = [text("currentPassword"), text("newPassword")];
  if (newPassword !== text("again")) return { failure: MISTYPED };
  return sendToCore("POST /auth/password", { body: { currentPassword, newPassword } });
}

export function ChangePassword({ minLength }: { minLength: number }) {
  const fresh = { type: "password", autoComplete: "new-password", required: true, minLength };
  return (
    <FormDialog
      trigger="Change password"
      title="Change your password"
      submitLabel="Change it"
      submit={submit}
      result={() => (
        <Notice tone="good">
          Your password is changed, and your other sign-ins have ended. Your tokens still work.
        </Notice>
      )}
    >
      <CurrentPasswordField />
      <Input label="New password" name="newPassword" hint={`At least ${minLength} characters.`} {...fresh} />
      <Input label="Repeat it" name="again" {...fresh} />
    </FormDialog>
  );
}
