"use server";
import { coreAction } from "@/app/_server/action";

export const setUpstream = coreAction("admin", "PUT /v1/upstreams/{name}");
export const testUpstream = coreAction("admin", "POST /v1/upstreams/{name}/test");
export const removeUpstream = coreAction("admin", "DELETE /v1/upstreams/{name}");
