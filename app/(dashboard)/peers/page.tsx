import type { PageProps } from "@/app/_server/page";
import { peersSource } from "@/app/(dashboard)/peers/source";
import { PeersScreen } from "@/components/peers/peers-screen";

export const metadata = { title: "Peers" };

export default async function PeersPage({ searchParams }: PageProps) {
  return <PeersScreen live={await peersSource.first(await searchParams)} />;
}
