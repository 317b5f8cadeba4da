"use server";
import { coreAction } from "@/app/_server/action";

export const createToken = coreAction("viewer", "POST /v1/tokens");
export const revokeToken = coreAction("viewer", "DELETE /v1/tokens/{id}");
