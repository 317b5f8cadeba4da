import { notFound } from "@/lib/common/problem";
import { decideReview, decisionSchema } from "@/lib/reviews/decide-review";
import { route } from "../route";

export const reviewRoutes = [
  route({
    method: "GET",
    path: "/v1/reviews/{id}",
    access: "agent or viewer",
    summary: "How a review stands.",
    async handle({ core, caller, params }) {
      const review = await core.db.review.findFirst({
        where: { id: params.id, agent: caller.kind === "agent" ? caller.name : undefined },
      });
      if (!review) throw notFound("review", params.id);
      return { state: review.state };
    },
  }),
  route({
    method: "POST",
    path: "/v1/reviews/{id}/decision",
    access: "operator",
    summary: "Approve or reject a held step.",
    body: decisionSchema,
    handle: ({ core, caller, params, body }) => decideReview(core, caller.actor, params.id, body),
  }),
];
