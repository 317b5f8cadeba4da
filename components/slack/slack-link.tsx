"use client";
import { sendToCore, useCommand } from "@/components/live/use-command";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { CopyBlock } from "@/components/ui/copy";
import { FormDialog } from "@/components/ui/dialog";
import { FailureNotice } from "@/components/ui/notice";
import { Prose } from "@/components/ui/text";
import type { WaysOfPerson } from "@/lib/features/fleet/answers";

export function UnlinkSlack({ name, small }: { name: string; small?: boolean }) {
  return (
    <FormDialog
      small={small}
      trigger="Unlink"
      title={<Prose>{`Unlink the Slack account of ${name}`}</Prose>}
      submitLabel="Unlink it"
      variant="stop"
      submit={() => sendToCore("DELETE /v1/people/{name}/slack", { params: { name } })}
    >
      <p>It can then neither decide a hold nor halt.</p>
    </FormDialog>
  );
}

function LinkSlack() {
  const { run, pending, value, failure } = useCommand(() => sendToCore("POST /auth/slack-code"));
  return (
    <>
      <p>Link your Slack account to decide holds and halt agents from there, under your own name and role.</p>
      {value && (
        <>
          <p>Send this in Slack within 10 minutes. Whoever sends it acts as you, so give it to nobody.</p>
          <CopyBlock label="Slack command" text={`/checksix link ${value.code}`} />
        </>
      )}
      <FailureNotice failure={failure} />
      <div>
        <Button disabled={pending} onClick={() => run(undefined)}>
          {value ? "Get another code" : "Link Slack"}
        </Button>
      </div>
    </>
  );
}

export function SlackLinkCard({ ways: { name, slackUser } }: { ways: WaysOfPerson }) {
  return (
    <Card title="Slack">
      <div className="flex flex-col gap-3">
        {slackUser === null ? (
          <LinkSlack />
        ) : (
          <>
            <p>
              In Slack, <Prose className="font-medium">{slackUser}</Prose> acts as you.
            </p>
            <div>
              <UnlinkSlack name={name} />
            </div>
          </>
        )}
      </div>
    </Card>
  );
}
