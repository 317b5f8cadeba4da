import { askCore } from "@/app/_server/core";
import type { PageProps } from "@/app/_server/page";
import { accountSource } from "@/app/data/sources";
import { AccountScreen } from "@/components/people/account-screen";
import { MIN_PASSWORD_LENGTH } from "@/lib/features/fleet/people/sign-in-fields";

export const metadata = { title: "Account" };

export default async function AccountPage({ searchParams }: PageProps) {
  const live = await accountSource.first(await searchParams);
  return (
    <AccountScreen live={live} waysIn={await askCore("GET /auth/ways-in")} minPasswordLength={MIN_PASSWORD_LENGTH} />
  );
}
