import { MINUTE_MS } from "@/lib/base/time";

export const SILENCE_BEFORE_RETIRING_MS = 5 * MINUTE_MS;

/** Stands for all the processes of an agent that are known only from its traces. Nothing can stop them. */
export const TRACES_INSTANCE = "(traces)";

export interface InstanceName {
  agent: string;
  /** Empty for an agent's steps that name no instance. */
  instance: string;
}

/** An agent's name holds no control character, so the first line feed parts the two. */
export const idOf = (agent: string, instance?: string | null): string => `${agent}\n${instance ?? ""}`;

export function namesOf(id: string): InstanceName {
  const split = id.indexOf("\n");
  return { agent: id.slice(0, split), instance: id.slice(split + 1) };
}

export const describeInstance = ({ agent, instance }: InstanceName): string =>
  instance === "" ? `${agent} (no instance named)` : `${agent}/${instance}`;
