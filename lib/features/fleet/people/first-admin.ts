import { z } from "zod";
import { parse } from "@/lib/base/parse";
import type { Settings } from "@/lib/base/settings";
import type { Store } from "@/lib/ledger/store";
import { plainNameField } from "@/lib/rules/fields";
import { hasAdminSignIn } from "./invitations";
import { addSignIn, hashPassword } from "./join";
import { emailField, passwordField } from "./sign-in-fields";

const settingsSchema = z.object({
  CHECKSIX_ADMIN_EMAIL: emailField,
  CHECKSIX_ADMIN_PASSWORD: passwordField,
  CHECKSIX_ADMIN_NAME: plainNameField.optional(),
});

/** For a server that nobody watches start. Once there is an admin, the settings change nothing. */
export async function adminFromSettings(store: Store, given: Settings["firstAdmin"]): Promise<void> {
  if ((given.email === undefined && given.password === undefined) || (await hasAdminSignIn(store.db))) return;
  const values = parse(settingsSchema, {
    CHECKSIX_ADMIN_EMAIL: given.email,
    CHECKSIX_ADMIN_PASSWORD: given.password,
    CHECKSIX_ADMIN_NAME: given.name,
  });
  const { CHECKSIX_ADMIN_EMAIL: email, CHECKSIX_ADMIN_NAME: name = email } = values;
  const passwordHash = await hashPassword(values.CHECKSIX_ADMIN_PASSWORD);
  await store.writer.write(async (tx) => {
    if (await hasAdminSignIn(tx.db)) return;
    await addSignIn(tx, { name, email, role: "admin", passwordHash });
    tx.append({ kind: "person.created", actor: "system:start", facts: { person: name, role: "admin" } });
  });
}
