import { chat } from "./chat";
import { embeddings } from "./embeddings";
import { generateContent } from "./generate-content";
import { messages } from "./messages";
import { responses, storedItems } from "./responses";

/** By name, since only plain data reaches a worker. */
export const PROTOCOLS = { chat, responses, storedItems, embeddings, messages, generateContent };
export type ProtocolName = keyof typeof PROTOCOLS;
