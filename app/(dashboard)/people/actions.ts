"use server";
import { defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { apiPath } from "@/lib/base/call-core";

export const invite = defineAction("admin", (invitation: { role: string; note?: string }) =>
  askCore<{ path: string }>("POST", "/v1/invitations", invitation),
);

export const revokeInvitation = defineAction("admin", ({ id }: { id: string }) =>
  askCore("DELETE", apiPath`/v1/invitations/${id}`),
);

export const changePerson = defineAction(
  "admin",
  ({ name, ...change }: { name: string; role?: string; disabled?: boolean }) =>
    askCore("PATCH", apiPath`/v1/people/${name}`, change),
);

export const takeOverToken = defineAction("admin", ({ id }: { id: string }) =>
  askCore("POST", apiPath`/v1/tokens/${id}/takeover`),
);
