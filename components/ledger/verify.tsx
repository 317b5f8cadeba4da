"use client";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { callCore } from "@/components/live/use-command";
import { Button } from "@/components/ui/button";
import { CopyBlock } from "@/components/ui/copy";
import { Dialog } from "@/components/ui/dialog";
import { TextArea } from "@/components/ui/field";
import { Form, type Values } from "@/components/ui/form";
import { formatCount, plural } from "@/components/ui/format";
import { Notice } from "@/components/ui/notice";
import { Code } from "@/components/ui/text";
import { fetchAnswer } from "@/lib/base/call-core";
import { resultOf } from "@/lib/base/result";
import { type Verification, verificationSchema } from "@/lib/features/records/answers";
import { DownloadLink } from "./download";

type Shown = Verification | { state: "begun" } | { state: "cut short" };

/** Shows the newest line as it comes, up to the verdict. */
async function follow(response: Response, show: (shown: Shown) => void): Promise<void> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  show({ state: "begun" });
  for (let rest = ""; ; ) {
    const piece = await reader?.read().catch(() => undefined);
    if (!piece || piece.done) return show({ state: "cut short" });
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop() ?? "";
    if (lines.length === 0) continue;
    const newest = verificationSchema.parse(JSON.parse(lines.at(-1) ?? ""));
    show(newest);
    if (newest.state !== "running") return;
  }
}

function Verdict({ shown }: { shown: Shown }) {
  if (shown.state === "begun") return <Notice tone="waiting">Verifying…</Notice>;
  if (shown.state === "cut short") return <Notice tone="warn">The answer was cut short, so nothing is known.</Notice>;
  if (shown.state === "failed") return <Notice tone="bad">Verification failed. {shown.fault}</Notice>;
  if (shown.state === "running")
    return (
      <Notice tone="waiting">
        Read {formatCount(shown.verified)} of {plural(shown.total, "entry", "entries")}.
      </Notice>
    );
  return (
    <Notice tone="good">
      Verified {plural(shown.size, "entry", "entries")}.{" "}
      {shown.grewFrom === undefined
        ? "A history that was rewritten as a whole could also pass. To rule that out, give a checkpoint."
        : `The ledger grew from your checkpoint of ${plural(shown.grewFrom, "entry", "entries")}.`}
    </Notice>
  );
}

function VerifyForm() {
  const [shown, setShown] = useState<Shown>();
  const [underWay, setUnderWay] = useState<AbortController>();
  // A verdict is shown only beside the checkpoint that it was reached with.
  const [typed, setTyped] = useState("");
  const [sent, setSent] = useState("");
  // Closing the dialog, or starting again, stops the work.
  useEffect(() => () => underWay?.abort(), [underWay]);
  function start({ optional }: Values) {
    const call = { method: "POST", path: "/v1/ledger/verification", body: { checkpoint: optional("checkpoint") } };
    const request = new AbortController();
    setUnderWay(request);
    setShown(undefined);
    setSent(typed);
    return resultOf(async () => {
      // It can take longer than a form waits for an answer.
      void follow(await fetchAnswer("", call, request.signal), (next) => request.signal.aborted || setShown(next));
    });
  }
  return (
    <Form submitLabel="Verify now" submit={start}>
      <p>
        The server checks every entry against its hashes. Millions take minutes. To check without trusting it, download
        the JSON Lines and run <Code>checksix ledger verify FILE</Code>.
      </p>
      <TextArea
        label="Checkpoint"
        name="checkpoint"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
        rows={5}
        spellCheck={false}
        className="font-mono"
        hint="Optional. Paste one that you kept elsewhere."
      />
      {shown && typed === sent && <Verdict shown={shown} />}
    </Form>
  );
}

function CheckpointAndKey() {
  const { data, error } = useQuery({
    queryKey: ["checkpoint"],
    queryFn: () => callCore("GET /v1/ledger/checkpoint"),
    // It must hold still while it is copied.
    staleTime: "static",
    gcTime: 0,
    retry: false,
  });
  if (error) return <Notice tone="bad">{error.message}</Notice>;
  if (!data) return <p role="status">Signing…</p>;
  return (
    <div className="flex flex-col gap-3">
      <p>
        This checkpoint covers {plural(data.size, "entry", "entries")}. Keep it away from this server. It shows later
        whether any of them was changed.
      </p>
      <CopyBlock label="Checkpoint" text={data.checkpoint} />
      <div>
        <DownloadLink
          href={`data:text/plain,${encodeURIComponent(data.checkpoint)}`}
          as={`checkpoint-${data.size}.txt`}
        >
          Save the checkpoint
        </DownloadLink>
      </div>
      <p>
        This public key checks checkpoints, evidence and reports, as <Code>--key</Code>. Give it to an auditor by a
        route that they trust.
      </p>
      <CopyBlock label="Key" text={data.verifierKey} />
    </div>
  );
}

const DIALOGS = { Verify: VerifyForm, "Checkpoint and key": CheckpointAndKey };

export function ProofButtons() {
  const [open, setOpen] = useState<string>();
  return Object.entries(DIALOGS).map(([name, Body]) => (
    <div key={name}>
      <Button onClick={() => setOpen(name)}>{name}</Button>
      {open === name && (
        <Dialog wide title={name} onClose={() => setOpen(undefined)}>
          <Body />
        </Dialog>
      )}
    </div>
  ));
}
