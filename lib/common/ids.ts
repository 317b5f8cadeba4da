import { randomBytes } from "node:crypto";

/** An unguessable id whose prefix says what it names, such as `halt_5f0c…`. */
export const newId = (prefix: string): string => `${prefix}_${randomBytes(10).toString("hex")}`;
