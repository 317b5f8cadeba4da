"use client";
import { usePerson } from "@/components/live/session";
import { sendToCore } from "@/components/live/use-command";
import { UnlinkSlack } from "@/components/slack/slack-link";
import { FormDialog } from "@/components/ui/dialog";
import { Name, Prose } from "@/components/ui/text";
import type { WaysOfPerson } from "@/lib/features/fleet/answers";

function ResetSecondFactor({ name }: { name: string }) {
  return (
    <FormDialog
      small
      trigger="Lost phone"
      title={<Prose>{`Remove the second factor of ${name}`}</Prose>}
      submitLabel="Remove it"
      variant="stop"
      submit={() => sendToCore("DELETE /v1/people/{name}/second-factor", { params: { name } })}
    >
      <p>Their sign-ins end, and their password alone signs them in again. Be sure that it is they who ask.</p>
    </FormDialog>
  );
}

export function WaysInCell({ ways }: { ways: WaysOfPerson | undefined }) {
  const own = usePerson().name;
  if (!ways) return null;
  const { name, signsInBy, secondFactor, slackUser } = ways;
  const byPassword = secondFactor ? "Password and code" : "Password";
  return (
    <div className="flex flex-col gap-1 text-muted">
      <div className="flex flex-wrap items-baseline gap-x-2">
        {signsInBy === null
          ? "Tokens only"
          : signsInBy === "sso"
            ? "Single sign-on, which sets their role"
            : byPassword}
        {secondFactor && name !== own && <ResetSecondFactor name={name} />}
      </div>
      {slackUser !== null && (
        <div className="flex flex-wrap items-baseline gap-x-2">
          <Name>{`Slack: ${slackUser}`}</Name>
          <UnlinkSlack small name={name} />
        </div>
      )}
    </div>
  );
}
