// The dashboard's process. The core starts it, and is the only one to connect to it.
import { messageOf } from "@/lib/base/problem";
import { readSettings } from "@/lib/base/settings";
import type { Pulse } from "./process";
import { openHost, serveApp } from "./serve";

const PULSE_MS = 1000;

process.on("disconnect", () => process.exit());
// Ctrl-C reaches every process of the terminal. The core decides when this one ends.
process.on("SIGINT", () => {});

await openHost(readSettings()).catch((error) => {
  // The core logs this, and starts another.
  console.error(messageOf(error));
  process.exit(1);
});
const port = await serveApp();

const pulse = () => process.connected && process.send?.({ port } satisfies Pulse);
pulse();
setInterval(pulse, PULSE_MS);
