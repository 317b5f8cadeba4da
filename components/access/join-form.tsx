"use client";
import { sendToCore } from "@/components/live/use-command";
import { Input } from "@/components/ui/field";
import { Form } from "@/components/ui/form";

export function JoinForm({ invitation, minPasswordLength }: { invitation: string; minPasswordLength: number }) {
  return (
    <Form
      submitLabel="Create my sign-in"
      onDone={() => location.replace("/")}
      submit={({ text }) =>
        sendToCore("POST /auth/join", {
          body: {
            invitation,
            name: text("name").trim(),
            email: text("email"),
            password: text("password"),
          },
        })
      }
    >
      <Input
        label="Name"
        name="name"
        autoComplete="name"
        required
        hint="The ledger records what you do under this name."
      />
      <Input label="Email" name="email" type="email" autoComplete="username" required />
      <Input
        label="Password"
        name="password"
        type="password"
        autoComplete="new-password"
        required
        minLength={minPasswordLength}
        hint={`At least ${minPasswordLength} characters.`}
      />
    </Form>
  );
}
