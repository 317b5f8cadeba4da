import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { readBypasses, readQueue } from "@/lib/features/reviews/queries";
import { queueFilterSchema } from "@/lib/features/reviews/queue";
import { readReviewPage, reviewPageParamsSchema } from "@/lib/features/reviews/review-page";

export const queueSource = defineSource({
  name: "reviews",
  params: queueFilterSchema,
  load: (db, filter, { now }) => readQueue(db, filter, now),
});

export const reviewSource = defineSource({ name: "review", params: reviewPageParamsSchema, load: readReviewPage });

export const bypassesSource = defineSource({ name: "bypasses", params: z.object({}), load: readBypasses });
