import type { PageProps } from "@/app/_server/page";
import { CalibrationScreen } from "@/components/calibration/calibration-screen";
import { calibrationSource } from "./source";

export const metadata = { title: "Calibration" };

export default async function CalibrationPage({ searchParams }: PageProps) {
  return <CalibrationScreen live={await calibrationSource.first(await searchParams)} />;
}
