import type { ComponentProps } from "react";
import { Input } from "@/components/ui/field";

export function CurrentPasswordField() {
  return (
    <Input label="Current password" name="currentPassword" type="password" autoComplete="current-password" required />
  );
}

export function CodeField(props: Partial<ComponentProps<typeof Input>>) {
  const hint = "From your authenticator app. If the phone is lost, give a recovery code.";
  return (
    <Input
      label="Code"
      name="code"
      autoComplete="one-time-code"
      autoCapitalize="none"
      required
      hint={hint}
      {...props}
    />
  );
}
