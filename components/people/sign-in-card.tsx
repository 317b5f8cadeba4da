"use client";
import { CodeField, CurrentPasswordField } from "@/components/access/proof-fields";
import { sendToCore } from "@/components/live/use-command";
import { Card } from "@/components/ui/card";
import { FormDialog } from "@/components/ui/dialog";
import { plural } from "@/components/ui/format";
import type { WaysOfPerson } from "@/lib/features/fleet/answers";
import { LAPSE_AFTER_DAYS } from "@/lib/features/fleet/people/lapse";
import { ChangePassword } from "./change-password";
import { SecondFactorActions } from "./second-factor";

function MoveToSingleSignOn({ needsCode }: { needsCode: boolean }) {
  return (
    <FormDialog
      trigger="Use single sign-on"
      submitLabel="Go to the identity provider"
      submit={({ text }) =>
        sendToCore("POST /auth/sso/move", { body: { currentPassword: text("currentPassword"), code: text("code") } })
      }
      onDone={({ url }) => location.assign(url)}
    >
      <p>
        Sign in at your identity provider with the same email. That replaces your password
        {needsCode && " and your second factor"}, and from then on your groups decide your role. You keep your name and
        your tokens. After {LAPSE_AFTER_DAYS} days without a sign-in, those can only halt.
      </p>
      <CurrentPasswordField />
      {needsCode && <CodeField />}
    </FormDialog>
  );
}

interface SignInCardProps {
  ways: WaysOfPerson;
  offersSingleSignOn: boolean;
  minPasswordLength: number;
}

export function SignInCard({
  ways: { signsInBy, secondFactor },
  offersSingleSignOn,
  minPasswordLength,
}: SignInCardProps) {
  if (signsInBy === null) return null;
  if (signsInBy === "sso") {
    return (
      <Card title="Signing in">
        You use single sign-on, and your groups decide your role. Keep a token, to halt with when the identity provider
        is down. After {LAPSE_AFTER_DAYS} days without a sign-in, your tokens can only halt.
      </Card>
    );
  }
  return (
    <Card title="Signing in">
      <p>
        {secondFactor
          ? `You use a password and a code. You have ${plural(secondFactor.recoveryCodes, "recovery code")} left.`
          : "You use a password alone."}
      </p>
      <div className="mt-3 flex flex-wrap gap-2">
        <ChangePassword minLength={minPasswordLength} />
        <SecondFactorActions isOn={secondFactor !== null} />
        {offersSingleSignOn && <MoveToSingleSignOn needsCode={secondFactor !== null} />}
      </div>
    </Card>
  );
}
