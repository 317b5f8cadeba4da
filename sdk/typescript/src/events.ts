import { once } from "node:events";
import { get as httpGet, type IncomingMessage } from "node:http";
import { get as httpsGet } from "node:https";
import { text } from "node:stream/consumers";
import { refusalFrom } from "./transport.js";

/**
 * Reads the server-sent events that Checksix writes: one `event` line and one `data` line each.
 * It does without `fetch`, whose open connection would keep a finished program from exiting.
 */
export async function* readEvents(
  url: string,
  headers: Record<string, string>,
  signal: AbortSignal,
): AsyncGenerator<{ event: string; data: string }> {
  const request = (url.startsWith("https:") ? httpsGet : httpGet)(url, { headers, signal, agent: false });
  // Once there is a response, a failure reaches the reader through it.
  request.on("socket", (socket) => socket.unref()).on("error", () => {});
  const [response] = (await once(request, "response")) as [IncomingMessage];
  if (response.statusCode !== 200) throw refusalFrom(response.statusCode ?? 0, await text(response));
  let unread = "";
  for await (const chunk of response.setEncoding("utf8")) {
    const frames = (unread + chunk).split("\n\n");
    unread = frames.pop() ?? "";
    for (const frame of frames) {
      const lines = frame.split("\n");
      const field = (name: string) => lines.find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2) ?? "";
      yield { event: field("event"), data: field("data") };
    }
  }
}
