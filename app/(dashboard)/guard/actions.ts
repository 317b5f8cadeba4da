"use server";
import type { z } from "zod";
import { defineAction } from "@/app/_server/action";
import { parse } from "@/lib/base/parse";
import { type GuardResult, guard, guardInputSchema } from "@/lib/rules/inversion/guard";

export type GuardRun = z.infer<typeof guardInputSchema> & GuardResult;

export const runGuard = defineAction("viewer", (input: unknown): GuardRun => {
  const { observation, policy } = parse(guardInputSchema, input);
  return { observation, policy, ...guard(observation, policy.maxPeerInfluence) };
});
