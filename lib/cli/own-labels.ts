import { messageOf, setupProblem } from "@/lib/base/problem";
import { type Labels, labelsOfProcess, parseLabel } from "@/sdk/typescript/src/labels";

/** This process's labels, with those of `--label`. */
export function ownLabels(given: string[] = []): Labels {
  try {
    return labelsOfProcess(Object.fromEntries(given.map(parseLabel)));
  } catch (error) {
    throw setupProblem("bad_label", messageOf(error));
  }
}
