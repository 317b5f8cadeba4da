"use server";
import { coreAction } from "@/app/_server/action";

export const addAgent = coreAction("admin", "POST /v1/agents");
export const setTags = coreAction("admin", "PUT /v1/agents/{name}/tags");
export const addKey = coreAction("admin", "POST /v1/agents/{name}/keys");
export const revokeKey = coreAction("admin", "DELETE /v1/keys/{id}");
export const retireAgent = coreAction("admin", "POST /v1/agents/{name}/retire");
export const reinstateAgent = coreAction("admin", "POST /v1/agents/{name}/reinstate");
