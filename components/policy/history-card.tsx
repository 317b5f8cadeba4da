"use client";
import { useState } from "react";
import { rollBack } from "@/app/(dashboard)/policy/actions";
import { FLEET } from "@/components/live/session";
import { useRoute } from "@/components/live/use-live";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Dialog } from "@/components/ui/dialog";
import { Input } from "@/components/ui/field";
import { Form } from "@/components/ui/form";
import { formatActor } from "@/components/ui/format";
import { Empty, Notice } from "@/components/ui/notice";
import { Pager } from "@/components/ui/pager";
import { RoleButton } from "@/components/ui/role-button";
import { Name, Prose } from "@/components/ui/text";
import { Time } from "@/components/ui/time";
import type { EditorData } from "@/lib/features/fleet/policies/editor-queries";
import { policyParams, policyPath } from "@/lib/features/fleet/policies/paths";
import { ownerOf, type PolicyOwner } from "@/lib/rules/layers/owner";
import { DiffView } from "./diff-view";

function VersionDiff({ owner, version, against }: { owner: PolicyOwner; version: number; against?: number }) {
  const { data, error } = useRoute(`GET ${policyPath(owner)}/versions/{version}`, {
    params: { ...policyParams(owner), version },
    query: { against },
  });
  if (data) return <DiffView diff={data.diff} label={`Changes of version ${version}`} />;
  return error ? <Notice tone="bad">{error.message}</Notice> : <p role="status">Loading…</p>;
}

export function HistoryCard({ data }: { data: EditorData }) {
  const [{ version: latest, versions, next }, owner] = [data, ownerOf(data)];
  // A rollback keeps the version that its diff was read against, so that one saved meanwhile is not undone unseen.
  const [open, setOpen] = useState<{ version: number; rollBackFrom?: number }>();
  const close = () => setOpen(undefined);
  const rollBackTo = (version: number) =>
    version !== latest && (
      <RoleButton
        needs="admin"
        over={data.isTheirs ? undefined : FLEET}
        small
        aria-label={`Roll back to version ${version}`}
        onClick={() => setOpen({ version, rollBackFrom: latest })}
      >
        Roll back
      </RoleButton>
    );
  return (
    <Card title="History" flush>
      {latest === 0 && <Empty title="No versions yet">Each save is kept here, with its author and its diff.</Empty>}
      <ol className="divide-y">
        {versions.map(({ version, actor, at, note, restores }) => (
          <li key={version} className="flex items-start justify-between gap-3 px-4 py-2">
            <div className="min-w-0">
              <span className="font-medium">Version {version}</span>{" "}
              {version === latest && <Badge tone="good">in force</Badge>}
              <p className="text-muted text-xs">
                <Name>{formatActor(actor)}</Name>, <Time at={at} />
                {restores !== undefined && `, restoring version ${restores}`}
              </p>
              {note && <Prose>{note}</Prose>}
            </div>
            <div className="flex gap-2">
              {rollBackTo(version)}
              <Button small aria-label={`Diff of version ${version}`} onClick={() => setOpen({ version })}>
                Diff
              </Button>
            </div>
          </li>
        ))}
        {latest > 0 && next === null && (
          <li className="flex items-start justify-between gap-3 px-4 py-2">
            <div className="min-w-0">
              <span className="font-medium">Version 0</span>
              <p className="text-muted text-xs">
                Before the first save: only {owner.agent || owner.tag ? "the wider policies" : "the defaults"}.
              </p>
            </div>
            {rollBackTo(0)}
          </li>
        )}
      </ol>
      <div className="px-4 pb-3 empty:hidden">
        <Pager next={next} />
      </div>
      {open && open.rollBackFrom === undefined && (
        <Dialog title={`What version ${open.version} changed`} wide onClose={close}>
          <VersionDiff owner={owner} version={open.version} />
        </Dialog>
      )}
      {open?.rollBackFrom !== undefined && (
        <Dialog title={`Roll back to version ${open.version}`} wide onClose={close}>
          <Form
            submitLabel="Roll back"
            submit={(values) =>
              rollBack({
                ...owner,
                version: open.version,
                baseVersion: open.rollBackFrom ?? latest,
                note: values.optional("note"),
              })
            }
            onDone={close}
            onCancel={close}
          >
            <p>It is saved as a new version, with these changes to version {open.rollBackFrom}:</p>
            <VersionDiff owner={owner} version={open.version} against={open.rollBackFrom} />
            <Input name="note" label="Note" hint="Why, for the history. Optional." maxLength={500} />
          </Form>
        </Dialog>
      )}
    </Card>
  );
}
