"use server";
import { coreAction } from "@/app/_server/action";

export const startDrill = coreAction("oncall", "POST /v1/drills");
export const createSchedule = coreAction("oncall", "POST /v1/drill-schedules");
export const endSchedule = coreAction("oncall", "POST /v1/drill-schedules/{id}/end");
export const postponeDrill = coreAction("oncall", "POST /v1/drills/{id}/postpone");
export const skipDrill = coreAction("oncall", "POST /v1/drills/{id}/skip");
export const addNote = coreAction("operator", "POST /v1/drills/{id}/notes");
export const signOff = coreAction("oncall", "POST /v1/drills/{id}/sign-off");
