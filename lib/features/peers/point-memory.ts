import { insertRows } from "@/lib/base/db/rows";
import type { Db } from "@/lib/base/db/types";
import { fromStored } from "@/lib/base/parse";
import { addChoice, type Habit, noHabit } from "@/lib/rules/inversion/habit";
import type { RecordedMove } from "./recent-decisions";

export interface PointMemory {
  /** The habit without the latest decision. An action that is reported late is scored against these earlier odds. */
  earlier: Habit;
  latest?: Pick<RecordedMove, "seq" | "choice" | "options">;
}

export function habitNow({ earlier, latest }: PointMemory): Habit {
  const habit = structuredClone(earlier);
  if (latest) addChoice(habit, latest.choice, latest.options);
  return habit;
}

export function memoryOf(moves: RecordedMove[]): PointMemory {
  const [earlier, last] = [noHabit(), moves.at(-1)];
  for (const { choice, options } of moves.slice(0, -1)) addChoice(earlier, choice, options);
  return { earlier, latest: last && { seq: last.seq, choice: last.choice, options: last.options } };
}

export async function readMemory(db: Db, agent: string, point: string): Promise<PointMemory | undefined> {
  const row = await db.point.findUnique({ where: { agent_point: { agent, point } } });
  return row ? fromStored(row.memory) : undefined;
}

export const saveMemory = (db: Db, agent: string, point: string, memory: PointMemory): Promise<void> =>
  insertRows(db, "Point", [{ agent, point, memory: JSON.stringify(memory) }], {
    key: ["agent", "point"],
    replace: ["memory"],
  });
