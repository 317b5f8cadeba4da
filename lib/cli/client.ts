import { setupProblem } from "@/lib/base/problem";
import { readSettings } from "@/lib/base/settings";
import { clientOf } from "@/lib/http/client";

/** The server at CHECKSIX_URL, with CHECKSIX_TOKEN. */
export function serverTarget() {
  const { serverUrl, token } = readSettings();
  if (!token)
    throw setupProblem(
      "no_token",
      "Set CHECKSIX_TOKEN. `checksix token create NAME --role ROLE` makes one on the server's machine.",
    );
  return { url: serverUrl, headers: { authorization: `Bearer ${token.trim()}` } };
}

export const callServer = clientOf(serverTarget);
