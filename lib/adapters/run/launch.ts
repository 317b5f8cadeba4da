// Starts a command, under a reaper where there can be one.
//
// Linux hands every orphan to its nearest ancestor that has asked for them, and tells that ancestor when it has no
// child left. Node can neither ask nor collect them. Perl can, and Debian and Ubuntu have it even in slim images.
import { spawn, spawnSync } from "node:child_process";
import { constants } from "node:os";
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { codeOf, messageOf } from "@/lib/base/problem";
import { say } from "./say";

/** As in a shell. */
export const SIGNALLED = 128;
const [NOT_EXECUTABLE, NOT_FOUND] = [126, 127];

const PERL = "/usr/bin/perl";
const PRCTL: Record<string, number> = { x64: 157, arm64: 167, riscv64: 167, ppc64: 171, arm: 172, s390x: 172 };
const PR_SET_CHILD_SUBREAPER = 36;

const ASK_FOR_ORPHANS = `use POSIX (); syscall(${PRCTL[process.arch]}, ${PR_SET_CHILD_SUBREAPER}, 1, 0, 0, 0) == 0 or exit 1;`;

/** Reads the command and its environment on descriptor 3. There it reports the command's pid, then its wait status. */
const REAPER = String.raw`${ASK_FOR_ORPHANS}
$0 = "run-reaper";
open(my $wrapper, "+<&=", 3) or exit 1;
my ($count, @words) = split /\0/, do { local $/; <$wrapper> }, -1;
pop(@words) eq "end" or exit 1;
my @command = splice @words, 0, $count;
defined(my $program = fork) or exit 1;
if ($program == 0) {
  close $wrapper;
  %ENV = map { split /=/, $_, 2 } @words;
  exec { $command[0] } @command;
  my $status = $! == POSIX::ENOENT() ? ${NOT_FOUND} : ${NOT_EXECUTABLE};
  print STDERR "checksix: Cannot start $command[0]: $!\n";
  POSIX::_exit($status);
}
$SIG{$_} = "IGNORE" for qw(HUP INT QUIT TERM USR1 USR2 ALRM PIPE TSTP TTIN TTOU);
POSIX::setsid();
syswrite $wrapper, "$program\n";
while ((my $ended = wait) > 0) { syswrite $wrapper, "$?\n" if $ended == $program }
exit 0;`;

const NO_ENVIRONMENT = {} as NodeJS.ProcessEnv;

export const canReap = (): boolean =>
  process.platform === "linux" &&
  process.arch in PRCTL &&
  spawnSync(PERL, ["-e", ASK_FOR_ORPHANS], { env: NO_ENVIRONMENT, stdio: "ignore" }).status === 0;

export interface Launched {
  /** The wrapper's own child: the reaper, or else the command. */
  child?: number;
  /** The command's own. */
  pid: Promise<number | undefined>;
  status: Promise<number>;
  /** Resolves when the child has ended, with whether the kernel has said that no descendant is left. */
  noneLeft: Promise<boolean>;
}

const statusOf = (code: number | null, signal: NodeJS.Signals | null): number =>
  signal ? SIGNALLED + constants.signals[signal] : (code ?? 0);

export function launchDirectly([file = "", ...args]: string[], env: NodeJS.ProcessEnv): Launched {
  const child = spawn(file, args, { env, stdio: "inherit" });
  const status = new Promise<number>((resolve) => {
    child.on("exit", (code, signal) => resolve(statusOf(code, signal)));
    child.on("error", (error) => {
      say(`Cannot start ${file}: ${messageOf(error)}`);
      resolve(codeOf(error) === "ENOENT" ? NOT_FOUND : NOT_EXECUTABLE);
    });
  });
  return { child: child.pid, pid: Promise.resolve(child.pid), status, noneLeft: status.then(() => false) };
}

/** The reaper gets only the mark for an environment, so that nothing meant for the command changes how Perl runs. */
export function launchUnderReaper(command: string[], env: NodeJS.ProcessEnv, mark: object): Launched {
  const child = spawn(PERL, ["-e", REAPER], {
    env: { ...NO_ENVIRONMENT, ...mark },
    stdio: ["inherit", "inherit", "inherit", "pipe"],
  });
  const ended = new Promise<number>((resolve) => {
    child.on("close", (code, signal) => resolve(statusOf(code, signal))).on("error", () => resolve(NOT_EXECUTABLE));
  });
  const channel = child.stdio[3] as Duplex;
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  channel.on("error", () => {}).end([command.length, ...command, ...variables, "end"].join("\0"));
  const lines = createInterface(channel)[Symbol.asyncIterator]();
  const nextNumber = () =>
    lines.next().then(
      ({ done, value }) => (done ? undefined : Number(value)),
      () => undefined,
    );
  const pid = nextNumber();
  const status = pid.then(nextNumber).then((waited) => {
    if (waited === undefined) return ended;
    const signal = waited & 0x7f;
    return signal === 0 ? waited >> 8 : SIGNALLED + signal;
  });
  return { child: child.pid, pid, status, noneLeft: ended.then((own) => own === 0) };
}
