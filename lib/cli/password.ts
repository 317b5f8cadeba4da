import { randomBytes } from "node:crypto";
import type { Command } from "commander";
import { passwordField } from "@/lib/access/sign-in-fields";
import { parse } from "@/lib/common/parse";
import { localActor, withLocalStore } from "./local-store";

export function addPassword(program: Command): void {
  program
    .command("password")
    .description("Reset a person's password")
    .command("reset <name-or-email>")
    .description("Set a random password and print it, and end the person's sign-ins. It works on the store")
    .option("--stdin", "read the new password from stdin instead")
    .action(async (person: string, { stdin }: { stdin?: boolean }) => {
      const { resetPassword } = await import("@/lib/access/reset-password");
      const { readText } = await import("@/lib/files/read");
      const password = stdin
        ? parse(passwordField, (await readText("-")).replace(/\r?\n$/, ""))
        : randomBytes(18).toString("base64url");
      await withLocalStore((store) => resetPassword(store, localActor(), person, password));
      if (!stdin) console.log(password);
    });
}
