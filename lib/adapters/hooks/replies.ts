// What Claude Code understands. The shim shares this file, so it imports nothing heavy.

/** It leaves the call to the user's own permission rules, which `allow` would skip. */
export const NO_OBJECTION = {};

/** Blocking these would mean "keep working", so they can only be told. */
export const isEnding = (event: string | undefined): boolean =>
  event === "Stop" || event === "SubagentStop" || event === "SessionEnd";

/** Claude Code tells the model of a background task's end in a prompt that no user wrote. */
export const isNotification = (prompt: string): boolean => prompt.startsWith("<task-notification>");

/** Refuses what the event is about. Where the event is not known, it refuses in every way that might apply. */
export function refusalFor(event: string | undefined, reason: string, { stop }: { stop: boolean }): object {
  if (isEnding(event)) return { systemMessage: reason };
  const asksPermit = event === "PreToolUse" || event === "PreSkillShellCommand";
  const denial = { hookEventName: event ?? "PreToolUse", permissionDecision: "deny", permissionDecisionReason: reason };
  return {
    ...(stop && { continue: false, stopReason: reason }),
    ...(!asksPermit && { decision: "block", reason }),
    ...((asksPermit || event === undefined) && { hookSpecificOutput: denial }),
  };
}

export function eventNamedIn(payload: string): string | undefined {
  try {
    const { hook_event_name: event } = JSON.parse(payload) as { hook_event_name?: unknown };
    return typeof event === "string" ? event : undefined;
  } catch {
    return undefined;
  }
}
