import { hash } from "node:crypto";
import { digestWith } from "@/lib/ledger/digest";

const KEY_LENGTH = 22;
const MAX_ID_LENGTH = 256;

type Part = string | number | undefined;

/** All that a task needs to make one agent's keys. */
export interface Keying {
  agent: string;
  digestKey: string;
}

const plainDigest = (text: string): string => hash("sha256", text, "base64url").slice(0, KEY_LENGTH);

/** An id that is only compared, at a length that costs the main thread nothing. */
export const shortId = (id: string): string => (id.length > MAX_ID_LENGTH ? plainDigest(id) : id);

export class MemoKeys {
  constructor(readonly keying: Keying) {}

  /** Rests on the server's secret, so that the table confirms no guess about content that was masked or erased. */
  keyOf(...parts: Part[]): string {
    return this.keyOfList(parts);
  }

  /** For more parts than a call can take. */
  keyOfList(parts: Part[]): string {
    return digestWith(this.keying.digestKey, "memo", this.#joined(parts));
  }

  /** For ids, which hide nothing. Their memos outlast a lost secret, and so do the halts and budgets that they lead to. */
  keyOfIds(...parts: Part[]): string {
    return plainDigest(this.#joined(parts));
  }

  #joined(parts: Part[]): string {
    return [this.keying.agent, ...parts].map((part) => `${String(part).length}:${part}`).join("");
  }
}
