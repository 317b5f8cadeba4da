"use client";
import { Lock } from "lucide-react";
import { type ComponentProps, type ReactNode, useId } from "react";
import { useRefusal } from "@/components/live/session";
import type { Role } from "@/lib/features/fleet/people/roles";
import type { Scope } from "@/lib/rules/scope";
import { Button } from "./button";

export interface Needs {
  /** The least role that may use it. */
  needs?: Role;
  /** What that role must hold over, where a team may see it and yet not own it. */
  over?: Scope;
  /** Locks it whatever the role, for what the server would refuse. A press shows this. */
  lockedBecause?: ReactNode;
}

/** For someone who lacks the role, it is locked, and a press says which role has it. */
export function RoleButton({
  needs = "viewer",
  over,
  lockedBecause,
  ...button
}: Needs & ComponentProps<typeof Button>) {
  const [refusal, id] = [useRefusal(needs, over), useId()];
  if (!refusal && !lockedBecause) return <Button {...button} />;
  return (
    <>
      <Button
        aria-disabled
        title={refusal}
        popoverTarget={id}
        small={button.small}
        className="text-muted [&>svg:not(:first-child)]:hidden"
      >
        <Lock aria-hidden />
        {button.children}
      </Button>
      <span
        id={id}
        popover="auto"
        role="status"
        className="wrap-anywhere mx-auto mt-16 w-80 max-w-[calc(100%-1.5rem)] whitespace-normal rounded-lg border bg-surface p-3 text-left font-normal text-ink text-sm shadow-2xl"
      >
        {lockedBecause || refusal}
      </span>
    </>
  );
}
