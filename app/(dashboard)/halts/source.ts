import { defineSource } from "@/app/_server/source";
import { haltFilterSchema, loadHaltsScreen } from "@/lib/features/kill-switch/halts/queries";
import { instanceFilterSchema, loadInstances } from "@/lib/features/kill-switch/instances/queries";

export const haltsSource = defineSource({ name: "halts", params: haltFilterSchema, load: loadHaltsScreen });

export const instancesSource = defineSource({ name: "instances", params: instanceFilterSchema, load: loadInstances });
