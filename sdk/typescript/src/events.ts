export interface ServerEvent {
  event: string;
  data: string;
}

/** Reads the server-sent events that Checksix writes: one `event` line and one `data` line each. */
export async function* readEvents(body: ReadableStream<Uint8Array>): AsyncGenerator<ServerEvent> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let unread = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const frames = (unread + decoder.decode(chunk.value, { stream: true })).split("\n\n");
    unread = frames.pop() ?? "";
    for (const frame of frames) {
      const lines = frame.split("\n");
      const field = (name: string) => lines.find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2) ?? "";
      yield { event: field("event"), data: field("data") };
    }
  }
}
