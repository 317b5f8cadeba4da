"use client";
import { revokeToken } from "@/app/(dashboard)/account/actions";
import { CredentialsCard } from "@/components/access/credentials-card";
import { usePerson } from "@/components/live/session";
import { sendToCore } from "@/components/live/use-command";
import { type Live, useLive } from "@/components/live/use-live";
import { Form } from "@/components/ui/form";
import { Empty } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Prose } from "@/components/ui/text";
import type { CredentialRow } from "@/lib/features/fleet/people/queries";
import { atLeast, ROLE_DUTIES, ROLES } from "@/lib/features/fleet/people/roles";
import { ChangePassword } from "./change-password";
import { NewToken } from "./new-token";

export function AccountScreen({ live, minPasswordLength }: { live: Live<CredentialRow[]>; minPasswordLength: number }) {
  const [tokens, { name, role }] = [useLive(live), usePerson()];
  const duties = ROLES.filter((lower) => atLeast(role, lower)).map((held) => ROLE_DUTIES[held]);
  const actions = (
    <div className="flex items-end gap-2">
      <ChangePassword minLength={minPasswordLength} />
      <Form
        submitLabel="Sign out"
        variant="plain"
        submit={() => sendToCore("POST /auth/sign-out")}
        onDone={() => location.assign("/sign-in")}
      />
    </div>
  );
  return (
    <Page title={<Prose>{name}</Prose>} description={`Your role is ${role}. ${duties.join(" ")}`} actions={actions}>
      <CredentialsCard
        title="Your tokens"
        description="For the command line, the API and the emergency page."
        actions={<NewToken holder={name} />}
        kind="token"
        rows={tokens}
        revoke={revokeToken}
        empty={
          <Empty title="No tokens">If you go on call, make one now and keep it where you can reach it at night.</Empty>
        }
      />
    </Page>
  );
}
