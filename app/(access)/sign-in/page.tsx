import type { PageProps } from "@/app/_server/page";
import { SignInForm } from "@/components/access/sign-in-form";
import { Page } from "@/components/ui/page";
import { Code } from "@/components/ui/text";
import { hasAdminSignIn } from "@/lib/features/fleet/people/invitations";
import { dashboardHost } from "@/lib/server/dashboard-process/host";

export const metadata = { title: "Sign in" };

export default async function SignInPage({ searchParams }: PageProps) {
  const { next } = await searchParams;
  const { db, singleSignOn = false } = dashboardHost();
  const hint =
    singleSignOn || (await hasAdminSignIn(db))
      ? undefined
      : "There is no admin yet. Open the one-time link that the server printed when it started.";
  return (
    <Page title="Sign in" description={hint}>
      <SignInForm next={typeof next === "string" ? next : "/"} singleSignOn={singleSignOn} />
      <p className="border-t pt-3 text-muted text-xs">
        Forgot your password? An admin can make you a link on the People screen, or run{" "}
        <Code>checksix password reset EMAIL</Code> on the server.
      </p>
    </Page>
  );
}
