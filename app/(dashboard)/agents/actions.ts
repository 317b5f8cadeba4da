"use server";
import { defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { apiPath } from "@/lib/base/call-core";

export const addAgent = defineAction("admin", (agent: { name: string; tags: string[]; expiresAt?: string }) =>
  askCore<{ name: string; key: string }>("POST", "/v1/agents", agent),
);

export const setTags = defineAction("admin", ({ name, tags }: { name: string; tags: string[] }) =>
  askCore("PUT", apiPath`/v1/agents/${name}/tags`, { tags }),
);

export const addKey = defineAction(
  "admin",
  ({ name, ...options }: { name: string; label?: string; expiresAt?: string }) =>
    askCore<{ key: string }>("POST", apiPath`/v1/agents/${name}/keys`, options),
);

export const revokeKey = defineAction("admin", ({ id }: { id: string }) => askCore("DELETE", apiPath`/v1/keys/${id}`));
