import { codeOf, messageOf } from "@/lib/base/problem";

export class DatabaseFailure extends Error {
  override readonly name = "DatabaseFailure";
}

/** Prisma puts the cause on its last line, and a refusal by each of a host's addresses has only a code. */
export const causeOf = (error: unknown): string =>
  messageOf(error).trim().split("\n").at(-1) || codeOf(error) || "no cause was given";

export function asDatabaseFailure(cause: unknown): never {
  throw new DatabaseFailure(causeOf(cause), { cause });
}

/** Tells a failing database from a bug of ours. Prisma's validation errors are bugs of ours. */
export const isDatabaseError = (error: unknown): boolean =>
  error instanceof Error &&
  /^(PrismaClient(?!Validation)|DriverAdapterError|SqliteError|DatabaseFailure)/.test(error.name);
