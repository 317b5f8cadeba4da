import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/** Stands in for an outside service, and gives every request the same answer. Returns its address. */
export async function serveOnLoopback(answer: object): Promise<string> {
  const server = createServer((request, response) =>
    request
      .resume()
      .on("end", () => response.setHeader("content-type", "application/json").end(JSON.stringify(answer))),
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
