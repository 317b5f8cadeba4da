import { destination, type Logger, pino } from "pino";

export type Log = Logger;

/** JSON lines on stderr, so that stdout holds results alone. */
export function createLog(level: string): Log {
  return pino(
    { level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    destination({ fd: 2, sync: true }),
  );
}
