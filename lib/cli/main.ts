import { join } from "node:path";
import { Command, CommanderError } from "commander";
import { causeOf, isDatabaseError } from "@/lib/base/db/errors";
import { PACKAGE_ROOT, readManifest } from "@/lib/base/package-root";
import { codeOf, isProblem } from "@/lib/base/problem";
import { addAgent } from "./agent";
import { addAudit } from "./audit";
import { addBackup } from "./backup";
import { addDoctor } from "./doctor";
import { EXIT } from "./exit";
import { addHalt } from "./halt";
import { addHooks } from "./hooks";
import { addInversion } from "./inversion";
import { addLedger } from "./ledger";
import { addMcp } from "./mcp";
import { addMigrate } from "./migrate";
import { addPassword } from "./password";
import { addPolicy } from "./policy";
import { addProbe } from "./probe";
import { addReplay } from "./replay";
import { addReport } from "./report";
import { addResume } from "./resume";
import { addRun } from "./run";
import { addSecret } from "./secret";
import { addServe } from "./serve";
import { addStatus } from "./status";
import { addToken } from "./token";

// Each command imports what it needs only when it runs, so that `halt` starts at once.
const GROUPS: Record<string, ((program: Command) => void)[]> = {
  "Kill switch:": [addHalt, addResume, addStatus],
  "Server:": [addServe, addToken, addAgent, addPolicy, addPassword, addDoctor],
  "Ledger and store:": [addLedger, addReport, addBackup, addMigrate, addSecret],
  "Checking agents:": [addAudit, addReplay, addInversion, addProbe],
  "Connecting agents:": [addRun, addMcp, addHooks],
};

const { version } = readManifest();

const program = new Command("checksix")
  .description("A supervisor for AI agents, with a tamper-evident ledger and a kill switch.")
  .version(version, "-V, --version", "print the version")
  .helpOption("-h, --help", "print help, for any command")
  .exitOverride()
  .showHelpAfterError("Add --help for the usage.")
  .addHelpText(
    "after",
    `
To begin, run "checksix serve" and open the link that it prints.

Settings:
  CHECKSIX_DATA          the data folder (default: .checksix)
  CHECKSIX_DATABASE_URL  a PostgreSQL database, in place of SQLite
  CHECKSIX_SECRET        the server's secret (default on SQLite: secret.key in the data folder)
  CHECKSIX_PUBLIC_URL    the address that people use, behind a proxy
  CHECKSIX_URL           the server to talk to (default: http://127.0.0.1:4600)
  CHECKSIX_TOKEN         a person's token for it, from "token create"
  CHECKSIX_KEY           an agent's key, for "run", "mcp" and "hooks"
  CHECKSIX_LABELS        labels for their instances, as KEY=VALUE,KEY=VALUE

Exit status: 0 success, 1 a failed check or server, 2 bad use or bad input.
The manual is in ${join(PACKAGE_ROOT, "docs")}.`,
  );
for (const [heading, commands] of Object.entries(GROUPS)) {
  program.commandsGroup(heading);
  for (const add of commands) add(program);
}

program.commandsGroup("Help:").helpCommand("help [command]", "Print a command's help");

// A reader such as `head` may leave early.
process.stdout.on("error", (error) => process.exit(codeOf(error) === "EPIPE" ? process.exitCode : EXIT.failed));

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.success : EXIT.badUse;
  else if (isProblem(error)) {
    console.error(`checksix: ${error.message}`);
    process.exitCode = error.status < 500 ? EXIT.badUse : EXIT.failed;
  } else if (error instanceof Error && error.name === "LedgerFault") {
    console.error(`checksix: The ledger does not verify. ${error.message}`);
    process.exitCode = EXIT.failed;
  } else if (isDatabaseError(error)) {
    console.error(`checksix: The database failed: ${causeOf(error)}`);
    process.exitCode = EXIT.failed;
  } else throw error;
}
