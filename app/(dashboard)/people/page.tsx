import type { PageProps } from "@/app/_server/page";
import { PeopleScreen } from "@/components/people/people-screen";
import { peopleSource } from "./source";

export const metadata = { title: "People" };

export default async function PeoplePage({ searchParams }: PageProps) {
  return <PeopleScreen live={await peopleSource.first(await searchParams)} />;
}
