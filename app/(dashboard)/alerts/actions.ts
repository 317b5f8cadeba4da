"use server";
import { coreAction } from "@/app/_server/action";

export const resolveAlert = coreAction("oncall", "POST /v1/alerts/{id}/resolve");
export const addDestination = coreAction("admin", "POST /v1/destinations");
export const changeRouting = coreAction("admin", "PATCH /v1/destinations/{id}");
export const removeDestination = coreAction("admin", "DELETE /v1/destinations/{id}");
export const testDestination = coreAction("admin", "POST /v1/destinations/{id}/test");
