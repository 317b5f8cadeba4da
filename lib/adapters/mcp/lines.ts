import type { Readable, Writable } from "node:stream";
import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { unmarkedJson } from "@/lib/base/json";
import { messageOf } from "@/lib/base/problem";
import { MAX_MESSAGE_BYTES, marked } from "./exact-integers";

/** MCP's stdio, a message on each line. The SDK's own transports have no place to keep every digit. */
export abstract class Lines implements Transport {
  onmessage?: Transport["onmessage"];
  onerror?: Transport["onerror"];
  onclose?: Transport["onclose"];
  #output: Writable | undefined;

  abstract start(): Promise<void>;
  abstract close(): Promise<void>;

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve, reject) => {
      if (!this.#output) throw new Error("It is not connected.");
      this.#output.write(unmarkedJson(serializeMessage(message)), (error) => (error ? reject(error) : resolve()));
    });
  }

  protected connect(input: Readable, output: Writable): void {
    this.#output = output;
    for (const stream of [input, output]) stream.on("error", (error) => this.onerror?.(error));
    let begun = "";
    input.setEncoding("utf8").on("data", (text: string) => {
      const [first = "", ...others] = text.split("\n");
      const lines = [begun + first, ...others];
      begun = lines.pop() ?? "";
      for (const line of lines) if (line.trim()) this.#receive(line);
      if (begun.length <= MAX_MESSAGE_BYTES) return;
      this.onerror?.(new Error(`A message is over ${MAX_MESSAGE_BYTES} bytes.`));
      input.destroy();
      void this.close();
    });
  }

  #receive(line: string): void {
    try {
      this.onmessage?.(deserializeMessage(marked(line)));
    } catch (error) {
      this.onerror?.(new Error(`A line is not an MCP message: ${messageOf(error)}`));
    }
  }
}

/** To the client that started this process. */
export class OwnStdio extends Lines {
  async start(): Promise<void> {
    this.connect(process.stdin, process.stdout);
    process.stdin.once("end", () => this.close());
  }

  async close(): Promise<void> {
    process.stdin.destroy();
    this.onclose?.();
  }
}
