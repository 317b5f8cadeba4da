import { requirePerson } from "@/app/_server/page";
import { GuardScreen } from "@/components/guard/guard-screen";

export const metadata = { title: "Guard" };

export default async function GuardPage() {
  await requirePerson();
  return <GuardScreen />;
}
