// Shared by the dashboard, the emergency page and the command line, so that all three say the same.
import { formatCount, plural } from "@/lib/base/words";
import type { Readiness, Standing } from "./answers";

export const STANDING_WORDS: Record<Standing, string> = {
  ready: "answers probes",
  no_stream: "has no signal stream, so it stops only when it next asks",
  probe_unanswered: "has a stream but has not answered its probe",
  only_recorded: "is only recorded, from traces, and cannot be stopped",
};

export const shareOfInstances = (part: number, total: number): string =>
  `${formatCount(part)} of ${plural(total, "instance")}`;

export const describeReadiness = ({ ready, total }: Pick<Readiness, "ready" | "total">): string =>
  total === 0 ? "No instance is connected" : `${shareOfInstances(ready, total)} can be stopped now`;
