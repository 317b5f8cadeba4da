"use server";
import { coreAction } from "@/app/_server/action";

export const invite = coreAction("admin", "POST /v1/invitations");
export const revokeInvitation = coreAction("admin", "DELETE /v1/invitations/{id}");
export const changePerson = coreAction("admin", "PATCH /v1/people/{name}");
export const takeOverToken = coreAction("admin", "POST /v1/tokens/{id}/takeover");
