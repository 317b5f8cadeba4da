"use client";
import { sendToCore } from "@/components/live/use-command";
import { Input } from "@/components/ui/field";
import { Form } from "@/components/ui/form";

/** Only ever a page of this server, whatever the link said. */
function goTo(next: string): void {
  const target = URL.canParse(next, location.origin) ? new URL(next, location.origin) : undefined;
  location.assign(target?.origin === location.origin ? target.href : "/");
}

export function SignInForm({ next }: { next: string }) {
  return (
    <Form
      submitLabel="Sign in"
      onDone={() => goTo(next)}
      submit={({ text }) =>
        sendToCore("POST /auth/sign-in", { body: { email: text("email"), password: text("password") } })
      }
    >
      <Input label="Email" name="email" type="email" autoComplete="username" required />
      <Input label="Password" name="password" type="password" autoComplete="current-password" required />
    </Form>
  );
}
