"use server";
import { coreAction } from "@/app/_server/action";

export const decideReview = coreAction("operator", "POST /v1/reviews/{id}/decision");
export const castVote = coreAction("operator", "POST /v1/reviews/{id}/votes");
export const correctLabel = coreAction("operator", "PUT /v1/reviews/{id}/label");
export const reopenFlag = coreAction("operator", "POST /v1/reviews/{id}/reopen");
export const undoChanges = coreAction("operator", "POST /v1/reviews/undo");
export const addNote = coreAction("operator", "POST /v1/reviews/{id}/notes");
export const assignReview = coreAction("operator", "PUT /v1/reviews/{id}/assignee");
export const actInBulk = coreAction("operator", "PATCH /v1/reviews");
export const flagStep = coreAction("operator", "POST /v1/reviews");
export const muteFlags = coreAction("operator", "POST /v1/mutes");
export const endMute = coreAction("operator", "DELETE /v1/mutes/{id}");
export const overrideBallot = coreAction("admin", "POST /v1/reviews/{id}/override");
export const acknowledgeBypass = coreAction("operator", "POST /v1/reviews/{id}/acknowledgement");
