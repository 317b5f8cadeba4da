"use client";
import { removeCheckpointWebhook, setCheckpointWebhook, setRetention } from "@/app/(dashboard)/ledger/actions";
import { FLEET, useCan } from "@/components/live/session";
import { Badge } from "@/components/ui/badge";
import { Card } from "@/components/ui/card";
import { ShownOnce } from "@/components/ui/copy";
import { FormDialog } from "@/components/ui/dialog";
import { Input } from "@/components/ui/field";
import { formatCount, plural } from "@/components/ui/format";
import { Prose } from "@/components/ui/text";
import { RelativeTime } from "@/components/ui/time";
import type { LedgerPage } from "@/lib/features/records/queries";

function WebhookActions({ webhook }: Pick<LedgerPage, "webhook">) {
  return (
    <>
      <FormDialog
        needs="admin"
        over={FLEET}
        small
        trigger={webhook ? "Change" : "Set up"}
        title="Send checkpoints off this host"
        submitLabel="Save"
        submit={({ text }) => setCheckpointWebhook({ url: text("url"), everyMinutes: Number(text("everyMinutes")) })}
        result={({ secret }) => <ShownOnce label="Signing secret" text={secret} />}
      >
        <Input
          label="Webhook address"
          name="url"
          type="url"
          required
          hint="Somewhere that this server’s admins cannot change."
        />
        <Input
          label="Minutes between checkpoints"
          name="everyMinutes"
          type="number"
          min={1}
          required
          defaultValue={webhook?.everyMinutes ?? 10}
        />
      </FormDialog>
      {webhook && (
        <FormDialog
          needs="admin"
          over={FLEET}
          small
          trigger="Stop"
          title="Stop sending checkpoints"
          submitLabel="Stop sending"
          variant="stop"
          submit={() => removeCheckpointWebhook({})}
        />
      )}
    </>
  );
}

export function LedgerSettings({ webhook, retentionDays }: Pick<LedgerPage, "webhook" | "retentionDays">) {
  const seesFleet = useCan("viewer", FLEET);
  const retention = (
    <FormDialog
      needs="admin"
      over={FLEET}
      small
      trigger="Set the age"
      title="Erase content by age"
      submitLabel="Save"
      submit={({ text }) => setRetention({ days: Number(text("days")) || null })}
    >
      <Input
        label="Days to keep the content of runs"
        name="days"
        type="number"
        min={1}
        defaultValue={retentionDays ?? ""}
        hint="Empty keeps it for ever. Older content is erased within a minute, and cannot be brought back."
      />
    </FormDialog>
  );
  return (
    <div id="settings" className="grid gap-4 md:grid-cols-2">
      {seesFleet && (
        <Card title="Checkpoints kept elsewhere" actions={<WebhookActions webhook={webhook} />}>
          {webhook ? (
            <p>
              {webhook.failure && <Badge tone="bad">failing</Badge>} Sent to{" "}
              <Prose>{webhook.host ?? "a receiver"}</Prose> every {plural(webhook.everyMinutes, "minute")}.{" "}
              {webhook.delivered ? (
                <>
                  The last one delivered, <RelativeTime at={webhook.delivered.at} />, covers{" "}
                  {formatCount(webhook.delivered.size)} entries.
                </>
              ) : (
                "None has been delivered yet."
              )}{" "}
              {webhook.failure}
            </p>
          ) : (
            <p>
              None is sent. Without a copy elsewhere, whoever controls this server could rewrite the whole history
              unnoticed.
            </p>
          )}
        </Card>
      )}
      <Card title="Retention" actions={retention}>
        <p>
          {retentionDays === null
            ? "Content is kept for ever."
            : `The content of runs is erased after ${plural(retentionDays, "day")}.`}{" "}
          Verdicts and proofs are never erased.
        </p>
      </Card>
    </div>
  );
}
