// Messages are relayed as they are, so that methods and fields that Checksix has never heard of still work.
import {
  INTERNAL_ERROR,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type RequestId,
  type Transport,
} from "@modelcontextprotocol/client";
import { messageOf } from "@/lib/base/problem";
import { textIn } from "@/lib/formats/conversation/content";
import { observationsOf } from "@/lib/formats/conversation/steps";
import { isEnveloped } from "./envelope";
import { exact } from "./exact-integers";
import { type GateSettings, observeAll, RemoteGate, whyRefused } from "./remote-gate";
import type { ToolsReviewed } from "./review-tools";
import { type Reply, ServerLink } from "./server-link";
import { type CallSettings, ToolCalls } from "./tool-calls";
import { ToolList } from "./tool-list";

export interface RelaySettings extends GateSettings, CallSettings {
  openServer(): Transport;
  reviewTools(tools: object[]): Promise<ToolsReviewed>;
  warn(message: string): void;
}

const READ_METHODS = ["resources/read", "prompts/get"];

const refusal = (message: string) => ({ error: { code: INTERNAL_ERROR, message } });

/** Joins one client to a server. Resolves once both are started; `closed` says which side ended the session. */
export async function relay(
  client: Transport,
  settings: RelaySettings,
): Promise<{ closed: Promise<"client" | "server"> }> {
  const warn = (error: unknown) => settings.warn(messageOf(error));
  const toClient = (message: JSONRPCMessage) => void client.send(message).catch(warn);
  let endedBy: "client" | "server" | undefined;
  const server = new ServerLink(settings.openServer, {
    message(message) {
      if ("method" in message && "id" in message && message.method === "sampling/createMessage")
        sample(message).catch(warn);
      else toClient(message);
    },
    gone() {
      endedBy ??= "server";
      void client.close();
    },
  });
  const tools = new ToolList((listed) => settings.reviewTools(exact(listed) as object[]));
  const gate = new RemoteGate(settings);
  const calls = new ToolCalls(settings, gate, server, tools, objectionTo);

  /** Why the model may not read a resource, a prompt or a request for a completion, if it may not. */
  function objectionTo(parts: object): Promise<string | undefined> {
    const text = textIn(exact({ ...parts, type: "reading" }));
    const reading = gate.pass(text, calls.currentRun(), (run, id) => observeAll(run, observationsOf(id, text, "tool")));
    return reading.then(() => undefined, whyRefused);
  }

  async function sample(request: JSONRPCRequest): Promise<void> {
    const { systemPrompt, messages, tools } = request.params ?? {};
    const objection = await objectionTo({ systemPrompt, messages, tools });
    if (objection === undefined) toClient(request);
    else await server.send({ ...refusal(objection), jsonrpc: "2.0", id: request.id });
  }

  async function serve(request: JSONRPCRequest): Promise<void> {
    const respond = (reply: Reply) => {
      const typed = isEnveloped(request) &&
        "result" in reply && { result: { resultType: "complete", ...reply.result } };
      toClient({ ...(typed || reply), jsonrpc: "2.0", id: request.id });
    };
    if (request.method === "tools/call") return calls.call(request, respond);
    const reply = await server.ask(request);
    if (request.method === "tools/list" && "result" in reply && Array.isArray(reply.result.tools))
      reply.result.tools = await tools.filter(reply.result.tools);
    // A `requestState` is the server's own, often a signed token, and the client only hands it back.
    const read = READ_METHODS.includes(request.method) &&
      "result" in reply && { ...reply.result, requestState: undefined };
    const objection = read && (await objectionTo(read));
    respond(objection ? refusal(objection) : reply);
  }

  client.onerror = warn;
  client.onmessage = (message) => {
    if ("method" in message && "id" in message) return void serve(message).catch(warn);
    // A call with no id would run with no permit.
    if ("method" in message && message.method === "tools/call") return;
    if ("method" in message && message.method === "notifications/cancelled") {
      const id = message.params?.requestId as RequestId;
      const isCall = calls.isOpen(id);
      if (isCall) calls.cancel(id);
      server.cancel(id, message).catch(warn);
      if (!isCall) server.forget(id, "The client cancelled the request.");
    } else server.send(message).catch(warn);
  };
  const closed = new Promise<void>((resolve) => {
    client.onclose = resolve;
  }).then(async () => {
    endedBy ??= "client";
    calls.cancelWaiting();
    await server.end();
    return endedBy;
  });
  await server.start();
  await client.start();
  return { closed };
}
