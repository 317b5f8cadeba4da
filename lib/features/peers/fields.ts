import { z } from "zod";

/** Milliseconds since 1970, or ISO 8601 with a zone. */
export const timeField = z
  .union([z.number().min(0).max(8.64e15), z.iso.datetime({ offset: true }).transform(Date.parse)], {
    error: "must be milliseconds since 1970, or a time such as 2026-03-01T09:30:00Z",
  })
  .transform(Math.floor);
