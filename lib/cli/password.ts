import { randomBytes } from "node:crypto";
import type { Command } from "commander";
import { parse } from "@/lib/base/parse";
import { passwordField } from "@/lib/features/fleet/people/sign-in-fields";
import { localActor, withLocalStore } from "./local-store";

export function addPassword(program: Command): void {
  program
    .command("password")
    .description("Reset a person's password")
    .command("reset <name-or-email>")
    .description("Set a random password and print it, and end the person's sign-ins. It works on the store")
    .option("--stdin", "read the new password from stdin instead")
    .option("--remove-second-factor", "also remove their second factor, for a lost phone")
    .action(async (person: string, { stdin, ...options }: { stdin?: boolean; removeSecondFactor?: boolean }) => {
      const { resetPassword } = await import("@/lib/features/fleet/people/change-password");
      const { readText } = await import("@/lib/base/files/read");
      const password = stdin
        ? parse(passwordField, (await readText("-")).replace(/\r?\n$/, ""))
        : randomBytes(18).toString("base64url");
      await withLocalStore((store) => resetPassword(store, localActor(), person, password, options));
      if (!stdin) console.log(password);
    });
}
