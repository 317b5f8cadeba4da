// Conversations that OpenAI stores. A model will read what goes in, and a client may run what comes out.
import { Memos } from "@/lib/adapters/memos";
import { Exchange } from "./exchange";
import { Flight, type ProxyCall } from "./flight";
import type { Provider } from "./providers";
import readStored from "./read-stored.worker";

export async function proxyConversation(
  provider: Provider,
  call: ProxyCall,
  id: string | undefined,
  answersWithItems: boolean,
): Promise<void> {
  const flight = await Flight.open(provider, call);
  const exchange = await Exchange.open(flight, "storage", { protocol: "storedItems", continues: id });
  const memos = new Memos(call.core, call.caller.name);
  try {
    await exchange.admit();
    const reply = await flight.send(exchange.request);
    let body = await flight.readMasked(reply);
    if ((reply.statusCode ?? 0) >= 300) await exchange.giveUp();
    else {
      const { keying } = memos;
      const { nameKeys, itemKeys } = await flight.run(readStored, { body, keying });
      await exchange.stored(id === undefined ? nameKeys : []);
      if (answersWithItems) {
        const noted = [...(await memos.read<boolean>(itemKeys))];
        body = (await flight.run(readStored, { body, keying, noted })).shown ?? body;
      }
    }
    flight.answer(reply, body);
  } catch (thrown) {
    throw await exchange.fail(thrown);
  } finally {
    flight.end();
  }
}
