import { z } from "zod";
import { namesField } from "../fields";

export const reviewSettings = {
  policy: {},
  tool: {
    approval: z.union([z.literal("person"), z.strictObject({ voters: namesField.min(1) })]).optional(),
  },
};
