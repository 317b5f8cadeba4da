import { type Result, resultOf } from "@/lib/base/result";
import { requireRole } from "@/lib/features/fleet/people/caller";
import type { Role } from "@/lib/features/fleet/people/roles";
import type { JsonRoute } from "@/lib/http/answers";
import { type AccessOf, type BodyOf, callRoute, type ParamsOf } from "@/lib/http/client";
import { coreAsVisitor, currentPerson } from "./core";

/** A server action. The role is checked before the input is looked at; the core then validates it and checks again. */
export function defineAction<Input, Value>(role: Role, act: (input: Input) => Value | Promise<Value>) {
  return async (input: Input): Promise<Result<Value>> =>
    resultOf(async () => {
      requireRole(await currentPerson(), role);
      return act(input);
    });
}

type RoleIn<Access> = Access extends Role
  ? Access
  : Access extends `agent or ${infer Least extends Role}`
    ? Least
    : never;

/** An action that is one call of the core. The path takes its parameters from the input, and the rest is the body. */
export const coreAction = <Name extends JsonRoute>(role: RoleIn<AccessOf<Name>> & Role, name: Name) =>
  defineAction(role, async (input: ParamsOf<Name> & BodyOf<Name>) => {
    const body = Object.fromEntries(Object.entries(input).filter(([field]) => !name.includes(`{${field}}`)));
    return callRoute(await coreAsVisitor(), name, { params: input, body });
  });
