"use server";
import { coreAction } from "@/app/_server/action";

export const setUpstream = coreAction("admin", "PUT /v1/upstreams/{protocol}");
export const removeUpstream = coreAction("admin", "DELETE /v1/upstreams/{protocol}");
