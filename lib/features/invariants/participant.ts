import type { Participant, Participation } from "@/lib/features/runs/participant";
import { hasChildren, noteParent } from "./parents";

const PARTICIPATION: Participation = {
  async circumstances({ tx, step, lineage }) {
    if (step.stage !== "respond") return {};
    return { hasRelatives: lineage.length > 1 || (await hasChildren(tx, lineage[0].row.id)) };
  },
  recorded: ({ tx, lineage: [, parent] }) => parent && noteParent(tx, parent.row.id),
};

export const trackRelatives: Participant = () => PARTICIPATION;
