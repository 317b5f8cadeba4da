"use server";
import { defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { apiPath } from "@/lib/base/call-core";

export const resolveAlert = defineAction("oncall", ({ id, reason }: { id: string; reason: string }) =>
  askCore("POST", apiPath`/v1/alerts/${id}/resolve`, { reason }),
);

export const addDestination = defineAction("admin", (destination: object) =>
  askCore<{ id: string; secret?: string }>("POST", "/v1/destinations", destination),
);

export const changeRouting = defineAction(
  "admin",
  ({ id, ...routing }: { id: string; tags: string[]; minSeverity: string }) =>
    askCore("PATCH", apiPath`/v1/destinations/${id}`, routing),
);

export const removeDestination = defineAction("admin", ({ id }: { id: string }) =>
  askCore("DELETE", apiPath`/v1/destinations/${id}`),
);

export const testDestination = defineAction("admin", ({ id }: { id: string }) =>
  askCore<{ delivered: boolean; result: string }>("POST", apiPath`/v1/destinations/${id}/test`),
);
