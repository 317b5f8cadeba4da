import { fromStored } from "@/lib/base/parse";
import { describeInstance, type InstanceName } from "./identity";

export type Labels = Record<string, string>;

export const storedLabels = (stored: string | null): Labels => fromStored<Labels>(stored ?? "{}");

/** Those that say where to find the process. They come first, since a page may be cut short. */
const PLACE = ["namespace", "pod", "host", "pid"];

export const labelsInOrder = (labels: Labels): [string, string][] =>
  Object.entries({
    ...Object.fromEntries(PLACE.filter((name) => name in labels).map((name) => [name, ""])),
    ...labels,
  });

export function describeWithLabels({ labels, ...name }: InstanceName & { labels: Labels }): string {
  const pairs = labelsInOrder(labels).map((pair) => pair.join("="));
  return describeInstance(name) + (pairs.length > 0 ? ` (${pairs.join(" ")})` : "");
}
