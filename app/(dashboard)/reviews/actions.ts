"use server";
import { defineAction } from "@/app/_server/action";
import { askCore } from "@/app/_server/core";
import { apiPath } from "@/lib/base/call-core";
import type { Bulk, BulkResult } from "@/lib/features/reviews/act-in-bulk";
import type { Decision } from "@/lib/features/reviews/decide-review";
import type { NewMute } from "@/lib/features/reviews/mutes";

type About<Fields> = { id: string; note?: string } & Fields;

export const decideReview = defineAction("operator", ({ id, ...body }: About<Decision>) =>
  askCore("POST", apiPath`/v1/reviews/${id}/decision`, body),
);

export const castVote = defineAction("operator", ({ id, ...body }: About<{ vote: string }>) =>
  askCore("POST", apiPath`/v1/reviews/${id}/votes`, body),
);

export const correctLabel = defineAction("operator", ({ id, ...body }: About<{ label: string }>) =>
  askCore("PUT", apiPath`/v1/reviews/${id}/label`, body),
);

export const addNote = defineAction("operator", ({ id, note }: About<{ note: string }>) =>
  askCore("POST", apiPath`/v1/reviews/${id}/notes`, { note }),
);

export const assignReview = defineAction("operator", ({ id, assignee }: About<{ assignee: string | null }>) =>
  askCore("PUT", apiPath`/v1/reviews/${id}/assignee`, { assignee }),
);

export const actInBulk = defineAction("operator", (bulk: Bulk) => askCore<BulkResult>("PATCH", "/v1/reviews", bulk));

export const flagStep = defineAction("operator", (flag: { seq: number; note?: string }) =>
  askCore<{ id: string }>("POST", "/v1/reviews", flag),
);

export const muteFlags = defineAction("operator", (mute: NewMute) => askCore("POST", "/v1/mutes", mute));

export const endMute = defineAction("operator", (id: string) => askCore("DELETE", apiPath`/v1/mutes/${id}`));

export const overrideBallot = defineAction("admin", ({ id, ...body }: About<{ code: string }>) =>
  askCore("POST", apiPath`/v1/reviews/${id}/override`, body),
);

export const acknowledgeBypass = defineAction("operator", (id: string) =>
  askCore("POST", apiPath`/v1/reviews/${id}/acknowledgement`),
);
