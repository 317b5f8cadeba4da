export class DatabaseFailure extends Error {
  override readonly name = "DatabaseFailure";
}

/** Tells a failing database from a bug of ours. Prisma's validation errors are bugs of ours. */
export const isDatabaseError = (error: unknown): boolean =>
  error instanceof Error &&
  /^(PrismaClient(?!Validation)|DriverAdapterError|SqliteError|DatabaseFailure)/.test(error.name);
