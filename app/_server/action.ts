import { type Result, resultOf } from "@/lib/base/result";
import { requireRole } from "@/lib/features/fleet/people/caller";
import type { Role } from "@/lib/features/fleet/people/roles";
import { currentPerson, type Person } from "./core";

/** A server action. The role is checked before the input is looked at; the core then validates it and checks again. */
export function defineAction<Input, Value>(role: Role, act: (input: Input, person: Person) => Value | Promise<Value>) {
  return async (input: Input): Promise<Result<Value>> =>
    resultOf(async () => {
      const person = await currentPerson();
      requireRole(person, role);
      return act(input, person);
    });
}
