import { defineSource } from "@/app/_server/source";
import { calibrationFilterSchema, readCalibration } from "@/lib/features/reviews/calibration";

export const calibrationSource = defineSource({
  name: "calibration",
  params: calibrationFilterSchema,
  load: (db, params, { now }) => readCalibration(db, params, now),
});
