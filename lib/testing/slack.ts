// Stands in for Slack on loopback: its Web API, Socket Mode and response addresses, as Slack's own libraries use them.
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { WebSocketServer } from "ws";
import { slackMessage } from "./published";

const [APP_TOKEN, BOT_TOKEN] = ["xapp-for-tests", "xoxb-for-tests"];
const WORKSPACE = "T1";

interface Block {
  type: string;
  elements: { action_id?: string; value?: string; elements?: { text: string }[] }[];
}

interface Message {
  channel: string;
  ts: string;
  text: string;
  blocks: Block[];
}

/** What a reader sees of a message, apart from its link and buttons. */
export const wordsOf = (message?: Pick<Message, "blocks">): string | undefined =>
  message?.blocks
    .flatMap(({ elements }) => elements.flatMap(({ elements: texts = [] }) => texts.map(({ text }) => text)))
    .join("\n");

export const buttonsOf = ({ blocks }: Message) => blocks.find(({ type }) => type === "actions")?.elements ?? [];

export async function startSlack() {
  const messages: Message[] = [];
  const heard = new EventEmitter();
  /** `failWith` is an error of Slack's, which every call of the Web API then gets. */
  const state = { failWith: undefined as string | undefined, failures: 0 };

  function call(method: string, token: string | undefined, fields: Record<string, string>): object {
    const { channel = "", ts, text = "", blocks = "[]" } = fields;
    if (token !== `Bearer ${method === "apps.connections.open" ? APP_TOKEN : BOT_TOKEN}`)
      return { error: "invalid_auth" };
    if (method === "apps.connections.open") return { url: `${url.replace("http", "ws")}/link` };
    // The app is in no private channel.
    if (/^(G|#private)/.test(channel)) return { error: "channel_not_found" };
    const content = { text, blocks: JSON.parse(blocks) };
    // What Slack would refuse fails the test, even one that does not look at this message.
    slackMessage.parse(content);
    if (method === "chat.postMessage") {
      const posted = { channel: channel.replace(/^#/, "C").replace(/^U/, "D"), ts: `${messages.length + 1}.000100` };
      messages.push({ ...posted, ...content });
      return posted;
    }
    const message = messages.find((each) => each.channel === channel && each.ts === ts);
    if (method !== "chat.update" || !message) return { error: "message_not_found" };
    Object.assign(message, content);
    return { channel, ts };
  }

  const server = createServer(async (request, response) => {
    const [body, [, area, name = ""]] = [await text(request), (request.url ?? "").split("/")];
    if (area === "respond")
      return void heard.emit(`answer ${name}`, slackMessage.parse(JSON.parse(body)), response.end("ok"));
    if (state.failWith) state.failures += 1;
    if (state.failWith === "ratelimited") response.writeHead(429, { "retry-after": "30" });
    const fields = Object.fromEntries(new URLSearchParams(body));
    const answer = state.failWith ? { error: state.failWith } : call(name, request.headers.authorization, fields);
    response.end(JSON.stringify({ ok: !("error" in answer), ...answer }));
  });
  const sockets = new WebSocketServer({ server }).on("connection", (socket) => {
    socket.on("message", (data) => heard.emit(`ack ${JSON.parse(String(data)).envelope_id}`));
    socket.send(JSON.stringify({ type: "hello", num_connections: sockets.clients.size }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  let turn = 0;
  /** Connections take turns. It settles once the envelope is acknowledged, with the promise of any answer. */
  async function deliver(type: string, payload: object) {
    const id = randomUUID();
    const [acknowledged, answered] = [once(heard, `ack ${id}`), once(heard, `answer ${id}`)];
    const envelope = {
      envelope_id: id,
      type,
      payload: { trigger_id: id, response_url: `${url}/respond/${id}`, ...payload },
    };
    [...sockets.clients][turn++ % sockets.clients.size]?.send(JSON.stringify(envelope));
    await acknowledged;
    return { answer: answered.then(([message]) => wordsOf(message)) };
  }

  return {
    env: {
      CHECKSIX_SLACK_APP_TOKEN: APP_TOKEN,
      CHECKSIX_SLACK_BOT_TOKEN: BOT_TOKEN,
      CHECKSIX_SLACK_API_URL: `${url}/api/`,
    },
    state,
    sockets: sockets.clients,
    messagesIn: (channel: string) => messages.filter((message) => message.channel === channel),
    /** Gives the words of the answer. */
    async command(user: string, text: string, fields = {}) {
      const from = { team_id: WORKSPACE, user_id: user, user_name: user.toLowerCase(), channel_id: "Cincident" };
      return (await deliver("slash_commands", { ...from, command: "/checksix", text, ...fields })).answer;
    },
    click: (user: string, button: object) =>
      deliver("interactive", {
        type: "block_actions",
        team: { id: WORKSPACE },
        user: { id: user, team_id: WORKSPACE },
        actions: [button],
      }),
    close() {
      for (const socket of sockets.clients) socket.terminate();
      server.close().closeAllConnections();
    },
  };
}
