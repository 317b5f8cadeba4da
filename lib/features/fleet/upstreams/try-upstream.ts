import { messageOf, notFound } from "@/lib/base/problem";
import { SECOND_MS } from "@/lib/base/time";
import type { Core } from "@/lib/features/core";
import { callUpstream, ownHeaders, type UpstreamReply } from "./call-upstream";
import { openUpstream, upstreamsView } from "./upstreams";

const TIMEOUT_MS = 10 * SECOND_MS;
const MODELS_PATHS = {
  openai: "/models",
  azure: "/openai/v1/models",
  anthropic: "/v1/models",
  gemini: "/v1beta/models",
};

function verdictOn({ statusCode: status = 0, headers }: UpstreamReply) {
  const failed = (advice: string) => ({ ok: false, status, result: `It answered ${status}. ${advice}` });
  if (status === 401 || status === 403) return failed("Check the key.");
  if (status === 404) return failed("Check the address, though a few servers have no list of models.");
  // Gemini answers a wrong key with 400.
  if (status >= 400) return failed(status === 400 ? "Check the key and the protocol." : "Try again later.");
  if (!headers["content-type"]?.includes("json")) return failed("That was no list of models, so check the address.");
  return { ok: true, status, result: "It answered the request for its list of models." };
}

/** Asks an upstream for its list of models, which costs nothing. */
export async function tryUpstream(core: Core, name: string): Promise<{ ok: boolean; status?: number; result: string }> {
  const stored = (await core.writer.view(upstreamsView)).find((upstream) => upstream.name === name);
  if (!stored) throw notFound("upstream", name);
  const [path, signal] = [MODELS_PATHS[stored.protocol], AbortSignal.timeout(TIMEOUT_MS)];
  const request = { method: "GET", headers: ownHeaders(stored.protocol) };
  try {
    const upstream = openUpstream(core, stored);
    const reply = await callUpstream({ upstream, request, path, body: new Uint8Array(), signal });
    reply.destroy();
    return verdictOn(reply);
  } catch (error) {
    return {
      ok: false,
      result: signal.aborted ? `It did not answer within ${TIMEOUT_MS / SECOND_MS} s.` : messageOf(error),
    };
  }
}
