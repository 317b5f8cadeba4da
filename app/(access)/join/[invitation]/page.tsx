import type { PageProps } from "@/app/_server/page";
import { JoinForm } from "@/components/access/join-form";
import { NewPasswordForm } from "@/components/access/new-password-form";
import { ButtonLink } from "@/components/ui/button";
import { Page } from "@/components/ui/page";
import { closedInvitation, findOpenInvitation } from "@/lib/features/fleet/people/invitations";
import { findPasswordLink } from "@/lib/features/fleet/people/password-link";
import { describeReach, isLimited, reachOf } from "@/lib/features/fleet/people/reach";
import { MIN_PASSWORD_LENGTH } from "@/lib/features/fleet/people/sign-in-fields";
import { dashboardHost } from "@/lib/server/dashboard-process/host";

export const metadata = { title: "Join" };

export default async function JoinPage({ params }: PageProps<{ invitation: string }>) {
  const { invitation: secret } = await params;
  const { db } = dashboardHost();
  const email = (await findPasswordLink(db, secret, Date.now()))?.person.email;
  if (email) {
    return (
      <Page title="Set a new password">
        <NewPasswordForm link={secret} email={email} minLength={MIN_PASSWORD_LENGTH} />
      </Page>
    );
  }
  const invitation = await findOpenInvitation(db, secret, Date.now());
  if (!invitation) {
    return (
      <Page title="This link no longer works" description={closedInvitation().message}>
        <ButtonLink href="/sign-in">Sign in</ButtonLink>
      </Page>
    );
  }
  const reach = reachOf(invitation);
  return (
    <Page
      title={invitation.invitedBy === null ? "Create the first admin" : `Join as ${invitation.role}`}
      description={isLimited(reach) && `The role holds over ${describeReach(reach)}.`}
    >
      <JoinForm invitation={secret} minPasswordLength={MIN_PASSWORD_LENGTH} />
    </Page>
  );
}
