import { destination, type Logger, pino, stdSerializers } from "pino";
import { codeOf } from "./problem";

export type Log = Logger;

/** JSON lines on stderr, so that stdout holds results alone. A stack would only bury the cause of an expected fault. */
export function createLog(level: string, isExpected: (error: unknown) => boolean): Log {
  const err = (error: Error) =>
    isExpected(error)
      ? { type: error.name, code: codeOf(error), message: error.message.trim() }
      : stdSerializers.err(error);
  return pino(
    {
      level,
      base: undefined,
      serializers: { err },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    destination({ fd: 2, sync: true }),
  );
}
