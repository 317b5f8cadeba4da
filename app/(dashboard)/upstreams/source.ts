import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { listUpstreams } from "@/lib/features/fleet/upstreams/queries";

export const upstreamsSource = defineSource({
  name: "upstreams",
  role: "admin",
  params: z.object({}),
  load: listUpstreams,
});
