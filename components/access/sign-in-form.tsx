"use client";
import { useState } from "react";
import { sendToCore } from "@/components/live/use-command";
import { Input } from "@/components/ui/field";
import { Form, type Values } from "@/components/ui/form";
import { CodeField } from "./proof-fields";

/** Only ever a page of this server, whatever the link said. */
function goTo(next: string): void {
  const target = URL.canParse(next, location.origin) ? new URL(next, location.origin) : undefined;
  location.assign(target?.origin === location.origin ? target.href : "/");
}

export function SignInForm({ next, singleSignOn }: { next: string; singleSignOn: boolean }) {
  const [needsCode, setNeedsCode] = useState(false);
  /** Being asked for a code is the next step, and no failure. */
  async function submit({ text, optional }: Values) {
    const body = { email: text("email"), password: text("password"), code: optional("code") };
    const { failure } = await sendToCore("POST /auth/sign-in", { body });
    const isAsked = failure?.code === "code_needed";
    return failure && !isAsked ? { failure } : { value: { isAsked } };
  }
  return (
    <>
      {singleSignOn && (
        <div className="border-b pb-4 [&_button]:w-full">
          <Form
            submitLabel="Use single sign-on"
            submit={() => sendToCore("POST /auth/sso", { body: { next } })}
            onDone={({ url }) => location.assign(url)}
          />
        </div>
      )}
      <Form
        submitLabel="Sign in"
        variant={singleSignOn ? "plain" : "primary"}
        submit={submit}
        onDone={({ isAsked }) => (isAsked ? setNeedsCode(true) : goTo(next))}
      >
        <Input label="Email" name="email" type="email" autoComplete="username" required />
        <Input label="Password" name="password" type="password" autoComplete="current-password" required />
        {needsCode && <CodeField autoFocus />}
      </Form>
    </>
  );
}
