"use server";
import { defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { apiPath } from "@/lib/base/call-core";

export const createToken = defineAction(
  "viewer",
  (token: { name: string; role: string; label?: string; expiresAt?: string }) =>
    askCore<{ token: string }>("POST", "/v1/tokens", token),
);

export const revokeToken = defineAction("viewer", ({ id }: { id: string }) =>
  askCore("DELETE", apiPath`/v1/tokens/${id}`),
);
