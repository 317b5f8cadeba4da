"use client";
import { revokeToken } from "@/app/(dashboard)/account/actions";
import { CredentialsCard } from "@/components/access/credentials-card";
import { usePerson } from "@/components/live/session";
import { sendToCore } from "@/components/live/use-command";
import { type Live, useLive, useRoute } from "@/components/live/use-live";
import { SlackLinkCard } from "@/components/slack/slack-link";
import { Form } from "@/components/ui/form";
import { Empty } from "@/components/ui/notice";
import { Page } from "@/components/ui/page";
import { Prose } from "@/components/ui/text";
import type { WaysIn } from "@/lib/features/fleet/answers";
import type { CredentialRow } from "@/lib/features/fleet/people/queries";
import { atLeast, ROLE_DUTIES, ROLES } from "@/lib/features/fleet/people/roles";
import { NewToken } from "./new-token";
import { SignInCard } from "./sign-in-card";

interface AccountProps {
  live: Live<CredentialRow[]>;
  waysIn: WaysIn;
  minPasswordLength: number;
}

export function AccountScreen({ live, waysIn, minPasswordLength }: AccountProps) {
  const [tokens, { name, role }] = [useLive(live), usePerson()];
  const { offered, people } = useRoute("GET /auth/ways-in", {}, waysIn).data ?? waysIn;
  const ways = people.find((person) => person.name === name);
  const duties = ROLES.filter((lower) => atLeast(role, lower)).map((held) => ROLE_DUTIES[held]);
  const actions = (
    <Form
      submitLabel="Sign out"
      variant="plain"
      submit={() => sendToCore("POST /auth/sign-out")}
      onDone={() => location.assign("/sign-in")}
    />
  );
  return (
    <Page title={<Prose>{name}</Prose>} description={`Your role is ${role}. ${duties.join(" ")}`} actions={actions}>
      {ways && (
        <SignInCard ways={ways} offersSingleSignOn={offered.singleSignOn} minPasswordLength={minPasswordLength} />
      )}
      {ways && offered.slack && <SlackLinkCard ways={ways} />}
      <CredentialsCard
        title="Your tokens"
        description="For the command line, the API and the emergency page."
        actions={<NewToken />}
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
