import { Checksix, ChecksixError } from "@checksix/sdk";
import type { Client } from "@/lib/http/client";
import { careless } from "./careless";
import type { DemoClock } from "./clock";
import { fed } from "./fed";
import { healthy } from "./healthy";
import { held } from "./held";
import { learningPeer } from "./learning-peer";
import { looping } from "./looping";
import type { Stage } from "./part";
import { team } from "./team";

export const PARTS = [healthy, careless, looping, fed, learningPeer, held, team];
const PAUSE_AFTER_HALT_SECONDS = 10;

/** The simulated agents. Each really uses the SDK, over HTTP. */
export async function createFleet(url: string, admin: Client, clock: DemoClock) {
  const clients: Checksix[] = [];
  const ending = new AbortController();

  const stage: Stage = {
    async connect(name, { policy, tags } = {}) {
      const { key } = await admin("POST /v1/agents", { body: { name, tags } });
      if (policy) await admin("PUT /v1/agents/{name}/policy", { params: { name }, body: policy });
      const client = new Checksix({ url, key, instance: `${name}-1` });
      clients.push(client);
      await client.ready();
      return client;
    },
    wait: (seconds, signal) => clock.wait(seconds, signal),
  };

  const players: ((round: number) => Promise<void>)[] = [];
  for (const part of PARTS) players.push(await part(stage));

  async function keepPlaying(play: (typeof players)[number]): Promise<void> {
    for (let round = 1; !ending.signal.aborted; round++) {
      try {
        await play(round);
      } catch (error) {
        if (ending.signal.aborted) return;
        if (!(error instanceof ChecksixError) && !(error instanceof Error && error.name === "AbortError")) throw error;
        await clock.wait(PAUSE_AFTER_HALT_SECONDS);
      }
    }
  }

  return {
    /** Settles only if an agent breaks. */
    play: () => Promise.all(players.map(keepPlaying)),
    async stop(): Promise<void> {
      ending.abort();
      await Promise.all(clients.map((client) => client.close()));
    },
  };
}
