"use server";
import { defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { apiPath } from "@/lib/base/call-core";
import type { UpstreamInput } from "@/lib/features/fleet/upstreams/fields";

export const setUpstream = defineAction("admin", ({ protocol, ...upstream }: UpstreamInput & { protocol: string }) =>
  askCore("PUT", apiPath`/v1/upstreams/${protocol}`, upstream),
);

export const removeUpstream = defineAction("admin", ({ protocol }: { protocol: string }) =>
  askCore("DELETE", apiPath`/v1/upstreams/${protocol}`),
);
