import { calibrationSource } from "@/app/(dashboard)/calibration/source";

export const { GET } = calibrationSource;
