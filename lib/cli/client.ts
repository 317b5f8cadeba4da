import { callCore } from "@/lib/base/call-core";
import { setupProblem } from "@/lib/base/problem";
import { readSettings } from "@/lib/base/settings";

/** Calls the server at CHECKSIX_URL with CHECKSIX_TOKEN. */
export function callServer<Answer>(
  method: string,
  path: string,
  body?: unknown,
  headers?: Record<string, string>,
): Promise<Answer> {
  const { serverUrl, token } = readSettings();
  if (!token)
    throw setupProblem(
      "no_token",
      "Set CHECKSIX_TOKEN. `checksix token create NAME --role ROLE` makes one on the server's machine.",
    );
  return callCore(serverUrl, { method, path, body, headers: { authorization: `Bearer ${token.trim()}`, ...headers } });
}
