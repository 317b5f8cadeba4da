import { z } from "zod";
import { nameField } from "../fields";

export const invariantSettings = {
  policy: { identity: z.strictObject({ name: nameField.optional() }).optional() },
  tool: { collective: z.boolean().optional() },
};
