"use client";
import { useMemo } from "react";
import { savePolicy } from "@/app/(dashboard)/policy/actions";
import { useCan } from "@/components/live/session";
import { useCommand } from "@/components/live/use-command";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Input } from "@/components/ui/field";
import { Link } from "@/components/ui/link";
import { withQuery } from "@/components/ui/links";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { Prose } from "@/components/ui/text";
import type { EditorData } from "@/lib/features/fleet/policies/editor-queries";
import { ownerOf } from "@/lib/rules/layers/owner";
import { diffPolicies } from "@/lib/rules/policy/diff";
import { describeFault } from "@/lib/rules/policy/text";
import { DiffView } from "./diff-view";
import type { DraftState } from "./use-draft";

export function ChangesCard({ data, state, onDone }: { data: EditorData; state: DraftState; onDone(): void }) {
  const { base, draft, changed, stale, valid, faults, unchecked, note, setNote } = state;
  const save = useCommand(savePolicy);
  const canSave = useCan("admin") && data.isTheirs;
  const diff = useMemo(() => draft && diffPolicies(base.policy, draft), [base, draft]);

  async function submit() {
    if (!draft) return;
    const { value } = await save.run({
      ...ownerOf(data),
      policy: draft,
      baseVersion: base.version,
      note: note.trim(),
    });
    if (!value) return;
    state.saved({ version: value.version, policy: draft });
    setNote("");
    onDone();
  }

  function discard() {
    state.discard();
    setNote("");
    onDone();
  }

  function reapply() {
    save.reset();
    state.reapply();
  }

  return (
    <Card title="Changes">
      <div id="changes" className="flex flex-col gap-3">
        {!changed && save.value?.version === base.version && (
          <Notice tone="good">
            Version {base.version} is saved. It applies from each agent’s next step.{" "}
            <Link href={withQuery("/calibration", { agent: data.agent })}>See its effect</Link>.
          </Notice>
        )}
        {!changed && <p className="text-muted">Nothing is changed. Edit the draft, backtest it, then save.</p>}
        {stale && (
          <Notice
            tone="warn"
            actions={
              draft && (
                <Button small onClick={reapply}>
                  Move my changes onto it
                </Button>
              )
            }
          >
            Version {data.version} was saved while you edited version {base.version}, so this draft cannot be saved as
            it is.
          </Notice>
        )}
        {changed && diff && <DiffView diff={diff} label="Unsaved changes" />}
        {faults.length > 0 && (
          <Notice tone="bad">
            <ul aria-label="Faults">
              {faults.map(describeFault).map((fault) => (
                <li key={fault}>
                  <Prose>{fault}</Prose>
                </li>
              ))}
            </ul>
          </Notice>
        )}
        {!state.isSafe && <Notice tone="warn">This browser has no room for the draft, so leaving loses it.</Notice>}
        {unchecked && <Notice tone="warn">The draft could not be validated. {unchecked}</Notice>}
        {changed && canSave && (
          <Input
            label="Note"
            hint="Why, for the history. Optional."
            maxLength={500}
            value={note}
            onChange={({ target }) => setNote(target.value)}
          />
        )}
        {changed && <FailureNotice failure={save.failure} />}
        {changed && (
          <div className="flex flex-wrap justify-end gap-2">
            <Button onClick={discard}>Discard</Button>
            {canSave && (
              <Button variant="primary" disabled={!valid || stale || save.pending} onClick={submit}>
                Save as version {base.version + 1}
              </Button>
            )}
          </div>
        )}
      </div>
    </Card>
  );
}
