import { accessSync, constants, mkdirSync } from "node:fs";
import { codeOf, setupProblem } from "@/lib/base/problem";

export function prepareDataFolder(dataFolder: string): void {
  try {
    mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
    accessSync(dataFolder, constants.W_OK);
  } catch (error) {
    throw setupProblem(
      "data_folder_unwritable",
      `Cannot write to the data folder ${dataFolder} (${codeOf(error)}). Set CHECKSIX_DATA to a folder that you can write to.`,
      error,
    );
  }
}
