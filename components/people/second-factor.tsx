"use client";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { renderSVG } from "uqr";
import { CodeField, CurrentPasswordField } from "@/components/access/proof-fields";
import { callCore, sendToCore } from "@/components/live/use-command";
import { Button } from "@/components/ui/button";
import { CopyBlock, ShownOnce } from "@/components/ui/copy";
import { Dialog, FormDialog } from "@/components/ui/dialog";
import { Form, type Values } from "@/components/ui/form";
import { Notice } from "@/components/ui/notice";

const proofIn = ({ text }: Values) => ({ currentPassword: text("currentPassword"), code: text("code") });

function SetUp({ onCancel }: { onCancel(): void }) {
  const [recoveryCodes, setRecoveryCodes] = useState<string[]>();
  const { data, error } = useQuery({
    queryKey: ["core", "second factor"],
    queryFn: () => callCore("POST /auth/second-factor/secret"),
    // One secret for as long as the dialog is open, since the phone may have it already.
    staleTime: ({ state }) => (state.data ? "static" : 0),
    gcTime: 0,
  });
  if (recoveryCodes) {
    return (
      <div className="flex flex-col gap-3">
        <Notice tone="good">Your password now needs a code, and your other sign-ins have ended.</Notice>
        <ShownOnce label="Recovery codes" text={recoveryCodes.join("\n")} />
        <p>Keep them away from the phone. Each stands in for a code once.</p>
      </div>
    );
  }
  if (!data) return error ? <Notice tone="bad">{error.message}</Notice> : <p className="text-muted">One moment…</p>;
  const { secret, uri } = data;
  return (
    <Form
      submitLabel="Turn it on"
      submit={(values) => sendToCore("PUT /auth/second-factor", { body: { secret, ...proofIn(values) } })}
      onDone={(answer) => setRecoveryCodes(answer.recoveryCodes)}
      onCancel={onCancel}
    >
      <p>Scan this with an authenticator app, or give the app the secret below.</p>
      <img
        alt="QR code of the secret"
        className="mx-auto size-44"
        src={`data:image/svg+xml,${encodeURIComponent(renderSVG(uri, { border: 4 }))}`}
      />
      <CopyBlock label="Secret" text={secret} />
      <CodeField inputMode="numeric" hint="The six digits that the app shows now." />
      <CurrentPasswordField />
    </Form>
  );
}

/** The dialog outlasts the change of `isOn` that it brings about, since it then shows the recovery codes. */
export function SecondFactorActions({ isOn }: { isOn: boolean }) {
  const [isOpen, setIsOpen] = useState(false);
  const close = () => setIsOpen(false);
  return (
    <>
      {isOn ? (
        <FormDialog
          trigger="Remove second factor"
          submitLabel="Remove it"
          variant="stop"
          submit={(values) => sendToCore("POST /auth/second-factor/removal", { body: proofIn(values) })}
        >
          <p>Your password alone will sign you in. For a new phone or new recovery codes, add it again.</p>
          <CurrentPasswordField />
          <CodeField />
        </FormDialog>
      ) : (
        <Button onClick={() => setIsOpen(true)}>Add second factor</Button>
      )}
      {isOpen && (
        <Dialog title="Add a second factor" onClose={close}>
          <SetUp onCancel={close} />
        </Dialog>
      )}
    </>
  );
}
