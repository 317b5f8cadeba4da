"use client";
import { useState } from "react";
import { sendToCore } from "@/components/live/use-command";
import { Input } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { Notice } from "@/components/ui/notice";

export function NewPasswordForm({ link, email, minLength }: { link: string; email: string; minLength: number }) {
  const [isSet, setSet] = useState(false);
  if (isSet)
    return (
      <Notice tone="good" link={{ href: "/sign-in", label: "Sign in" }}>
        Your password is set, and your earlier sign-ins have ended.
      </Notice>
    );
  return (
    <Form
      submitLabel="Set my password"
      submit={({ text }) => sendToCore("POST /auth/new-password", { body: { link, password: text("password") } })}
      onDone={() => setSet(true)}
    >
      <Input label="Email" name="email" autoComplete="username" readOnly value={email} />
      <Input
        label="New password"
        name="password"
        type="password"
        autoComplete="new-password"
        required
        minLength={minLength}
        hint={`At least ${minLength} characters.`}
      />
    </Form>
  );
}
