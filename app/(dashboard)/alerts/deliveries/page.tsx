import { livePage } from "@/app/_server/live-page";
import { deliveriesSource } from "@/app/data/sources";
import { DeliveriesScreen } from "@/components/alerts/deliveries-screen";

export const metadata = { title: "Delivery log" };

export default livePage(deliveriesSource, DeliveriesScreen);
