// Whom the halts should hold, as the manual says it. It shares no code with the core, which it is there to check.

export interface TrueHalt {
  id: string;
  scope: { kind: string; tag?: string; agent?: string; run?: string };
  hadTag: Set<string>;
  resumed: { agent: string; actor: string; reason?: string }[];
}

/** An agent, or a run of it, with the agent whose run `top` is that run's parent. */
export interface Subject {
  agent: string;
  run?: string;
  parent?: string;
}

export const PARENT_RUN = "top";

export const wasResumed = ({ resumed }: TrueHalt, name: string) => resumed.some(({ agent }) => agent === name);

export function holds(halt: TrueHalt, { agent, run, parent }: Subject): boolean {
  const { scope, hadTag } = halt;
  if (wasResumed(halt, agent)) return false;
  if (scope.kind === "fleet" || hadTag.has(agent)) return true;
  if (scope.agent === agent && (scope.kind === "agent" || scope.run === run)) return true;
  return parent !== undefined && holds(halt, { agent: parent, run: PARENT_RUN });
}

export class TrueHalts {
  inForce: TrueHalt[] = [];
  readonly #tags = new Map<string, string[]>();

  tag(agent: string, tags: string[]): void {
    this.#tags.set(agent, tags);
    for (const { scope, hadTag } of this.inForce) if (scope.tag && tags.includes(scope.tag)) hadTag.add(agent);
  }

  tagsOf(agent: string): string[] {
    return this.#tags.get(agent) ?? [];
  }

  start(id: string, scope: TrueHalt["scope"]): void {
    const tagged = [...this.#tags].filter(([, tags]) => scope.tag && tags.includes(scope.tag));
    this.inForce.push({ id, scope, hadTag: new Set(tagged.map(([agent]) => agent)), resumed: [] });
  }

  /** Resuming the agent that a scope names ends the halt. */
  release(id: string, early?: TrueHalt["resumed"][number]): void {
    const halt = this.inForce.find((each) => each.id === id);
    if (early && halt?.scope.agent !== early.agent) halt?.resumed.push(early);
    else this.inForce = this.inForce.filter((each) => each !== halt);
  }

  over(subject: Subject): TrueHalt[] {
    return this.inForce.filter((halt) => holds(halt, subject));
  }
}
