import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { codeOf, messageOf, setupProblem } from "@/lib/base/problem";

/** Thousands of instances reconnect at once after a restart. */
const BACKLOG = 8192;

const ADVICE: Record<string, string> = {
  EADDRINUSE: "the port is already in use. Stop what is using it, or choose another with --port",
  EACCES: "this account may not use that port. Choose one above 1023 with --port",
  EADDRNOTAVAIL: "this machine has no such address. Choose another with --host",
};

/** Returns an address at which this machine can reach the server. */
export async function listen(server: Server, host: string, port: number): Promise<string> {
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), "listening");
  } catch (error) {
    throw setupProblem(
      "cannot_listen",
      `Cannot listen on ${host}:${port}: ${ADVICE[codeOf(error) ?? ""] ?? messageOf(error)}.`,
      error,
    );
  }
  const { address, port: bound } = server.address() as AddressInfo;
  const reachable = address === "0.0.0.0" || address === "::" ? "127.0.0.1" : address;
  return `http://${reachable.includes(":") ? `[${reachable}]` : reachable}:${bound}`;
}
