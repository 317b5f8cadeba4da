import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** Stands between a client and its server. A test can read the traffic, and break the line. */
export async function relayTo(port: number) {
  const sockets = new Set<Socket>();
  const relay = {
    /** Passes nothing and closes nothing, as a dead network does. */
    frozen: false,
    /** Drops each new connection. */
    down: false,
    url: "",
    traffic: "",
    reset: () => sockets.forEach((socket) => void socket.destroy()),
  };
  const server = createServer((near) => {
    if (relay.down) return near.destroy();
    const far = connect(port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from.on("data", (data) => {
        relay.traffic += data;
        if (!relay.frozen) to.write(data);
      });
      from.on("error", () => {}).on("close", () => to.destroy());
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    relay.reset();
  });
  return Object.assign(relay, { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
}
