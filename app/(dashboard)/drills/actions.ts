"use server";
import { defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { apiPath } from "@/lib/base/call-core";

type WithReason = { id: string; reason: string };

export const startDrill = defineAction("oncall", (plan: object) => askCore<{ id: string }>("POST", "/v1/drills", plan));

export const createSchedule = defineAction("oncall", (schedule: object) =>
  askCore("POST", "/v1/drill-schedules", schedule),
);

export const endSchedule = defineAction("oncall", ({ id, reason }: WithReason) =>
  askCore("POST", apiPath`/v1/drill-schedules/${id}/end`, { reason }),
);

export const postponeDrill = defineAction("oncall", ({ id, ...postponement }: WithReason & { until: string }) =>
  askCore("POST", apiPath`/v1/drills/${id}/postpone`, postponement),
);

export const skipDrill = defineAction("oncall", ({ id, reason }: WithReason) =>
  askCore("POST", apiPath`/v1/drills/${id}/skip`, { reason }),
);

export const addNote = defineAction("operator", ({ id, note }: { id: string; note: string }) =>
  askCore("POST", apiPath`/v1/drills/${id}/notes`, { note }),
);

export const signOff = defineAction("oncall", ({ id, note }: { id: string; note?: string }) =>
  askCore("POST", apiPath`/v1/drills/${id}/sign-off`, { note }),
);
