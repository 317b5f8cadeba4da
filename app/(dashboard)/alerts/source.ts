import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import {
  alertFilterSchema,
  deliveryFilterSchema,
  listDeliveries,
  listDestinations,
  readAlerts,
} from "@/lib/features/alerts/queries";

export const alertsSource = defineSource({ name: "alerts", params: alertFilterSchema, load: readAlerts });

export const destinationsSource = defineSource({
  name: "destinations",
  params: z.object({}),
  load: (db, _params, { person }) => listDestinations(db, person.role),
});

export const deliveriesSource = defineSource({
  name: "deliveries",
  params: deliveryFilterSchema,
  load: listDeliveries,
});
