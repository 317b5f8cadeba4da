import { livePage } from "@/app/_server/live-page";
import { peopleSource } from "@/app/data/sources";
import { PeopleScreen } from "@/components/people/people-screen";

export const metadata = { title: "People" };

export default livePage(peopleSource, PeopleScreen);
