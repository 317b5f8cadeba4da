import { setTimeout as sleep } from "node:timers/promises";
import { Checksix, ChecksixError } from "@checksix/sdk";
import { apiPath, callCore } from "@/lib/common/call-core";
import { fed } from "./fed";
import { healthy } from "./healthy";
import { learningPeer } from "./learning-peer";
import { looping } from "./looping";
import type { Stage } from "./part";

const PARTS = [healthy, looping, fed, learningPeer];
const PAUSE_AFTER_HALT_MS = 3000;

/** The simulated agents. Each really uses the SDK, over HTTP. */
export async function createFleet(url: string, token: string) {
  const clients: Checksix[] = [];
  const ending = new AbortController();
  let hurried = true;

  const stage: Stage = {
    asAdmin: (method, path, body) =>
      callCore(url, { method, path, body, headers: { authorization: `Bearer ${token}` } }),
    async connect(name, { policy, tags } = {}) {
      const { key } = await stage.asAdmin<{ key: string }>("POST", "/v1/agents", { name, tags });
      if (policy) await stage.asAdmin("PUT", apiPath`/v1/agents/${name}/policy`, policy);
      const client = new Checksix({ url, key, instance: `${name}-1` });
      clients.push(client);
      return client;
    },
    wait: (ms, signal) =>
      sleep(hurried ? 0 : ms, undefined, { signal: signal ? AbortSignal.any([signal, ending.signal]) : ending.signal }),
  };

  const players: { play(round: number): Promise<void>; rounds: number }[] = [];
  for (const part of PARTS) players.push({ play: await part(stage), rounds: 0 });

  async function playRound(player: (typeof players)[number]): Promise<void> {
    try {
      await player.play(++player.rounds);
    } catch (error) {
      if (ending.signal.aborted) return;
      if (!(error instanceof ChecksixError) && !(error instanceof Error && error.name === "AbortError")) throw error;
      await stage.wait(PAUSE_AFTER_HALT_MS).catch(() => {});
    }
  }

  return {
    stage,
    /** One round of every agent, with no waiting. */
    async hurry(): Promise<void> {
      await Promise.all(players.map(playRound));
    },
    /** At a pace that a person can follow, until `stop`. */
    async run(): Promise<void> {
      hurried = false;
      await Promise.all(
        players.map(async (player) => {
          while (!ending.signal.aborted) await playRound(player);
        }),
      );
    },
    async stop(): Promise<void> {
      ending.abort();
      await Promise.all(clients.map((client) => client.close()));
    },
  };
}

export type Fleet = Awaited<ReturnType<typeof createFleet>>;
