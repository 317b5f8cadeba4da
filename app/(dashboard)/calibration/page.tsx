import { livePage } from "@/app/_server/live-page";
import { calibrationSource } from "@/app/data/sources";
import { CalibrationScreen } from "@/components/calibration/calibration-screen";

export const metadata = { title: "Calibration" };

export default livePage(calibrationSource, CalibrationScreen);
