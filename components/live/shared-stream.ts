// A browser has six connections to a server for all its tabs, and a halt needs one. So one tab holds the event
// stream and tells the rest. Web Locks and shared workers would not do: plain HTTP and some phones lack them.

/** Long enough for tabs that claim the stream together to hear each other. */
const SETTLE_MS = 100;

type News = { kind: "opening" } | { kind: "change"; data: string } | { kind: "broken" } | { kind: "left" };
/** The highest claim holds the stream. */
type Message = News & { claim: number };

interface StreamListener {
  /** Some tab is about to connect. */
  opening(): void;
  change(data: string): void;
  broken(): void;
}

/** `open` takes the stream from whichever tab has it, which also replaces one that has crashed or hangs. */
export function shareStream(url: string, listener: StreamListener): { open(): void; close(): void } {
  const tabs = new BroadcastChannel(`checksix:${url}`);
  const closed = new AbortController();
  let highestClaim = 0;
  let held: { claim: number; timer: ReturnType<typeof setTimeout>; source?: EventSource } | undefined;

  function drop() {
    clearTimeout(held?.timer);
    held?.source?.close();
    held = undefined;
  }
  function hear(news: News) {
    if (news.kind === "change") listener.change(news.data);
    else if (news.kind !== "left") listener[news.kind]();
  }
  function tell(news: News) {
    if (!held) return;
    tabs.postMessage({ ...news, claim: held.claim } satisfies Message);
    hear(news);
  }
  function connect() {
    if (!held) return;
    held.source = new EventSource(url);
    held.source.addEventListener("change", ({ data }) => tell({ kind: "change", data }));
    held.source.onerror = () => {
      tell({ kind: "broken" });
      drop();
    };
  }
  function open() {
    drop();
    highestClaim = Math.max(Date.now(), Math.ceil(highestClaim)) + Math.random();
    held = { claim: highestClaim, timer: setTimeout(connect, SETTLE_MS) };
    tell({ kind: "opening" });
  }
  function leave() {
    tell({ kind: "left" });
    drop();
  }

  tabs.onmessage = ({ data: message }: MessageEvent<Message>) => {
    highestClaim = Math.max(highestClaim, message.claim);
    if (held && held.claim > message.claim) return;
    if (message.kind === "left") return open();
    drop();
    hear(message);
  };
  // A tab that is closed or put to sleep can tell nobody anything more.
  addEventListener("pagehide", leave, { signal: closed.signal });
  document.addEventListener("freeze", leave, { signal: closed.signal });
  return {
    open,
    close() {
      leave();
      closed.abort();
      tabs.close();
    },
  };
}
