import type { IncomingMessage } from "node:http";
import { Problem } from "@/lib/base/problem";
import { bearerOf } from "@/lib/base/wire/bearer";
import type { Core } from "@/lib/features/core";
import { authenticateSecret } from "@/lib/features/fleet/people/authenticate";
import { type Caller, refuseLapsed, requireRole, unauthenticated } from "@/lib/features/fleet/people/caller";
import { beyondReach } from "@/lib/features/fleet/people/guards";
import { isLimited } from "@/lib/features/fleet/people/reach";
import { asRole } from "@/lib/features/fleet/people/roles";
import { authenticateCookie } from "@/lib/features/fleet/people/sign-in";
import { requireSameOrigin } from "./origin";
import type { Route } from "./route";

export function identify(core: Core, request: IncomingMessage, secret = bearerOf(request)): Promise<Caller> {
  if (secret !== undefined) return authenticateSecret(core, secret);
  const { cookie } = request.headers;
  if (cookie === undefined)
    throw unauthenticated("Send an agent's key or a person's token as `Authorization: Bearer`.");
  requireSameOrigin(core, request);
  return authenticateCookie(core, cookie);
}

export async function authorise(
  core: Core,
  { access, limited, isForHalting, secretOf }: Route,
  request: IncomingMessage,
): Promise<Caller | undefined> {
  if (access === "public") return undefined;
  const caller = await identify(core, request, secretOf?.(request));
  if (caller.kind === "agent") {
    if (!access.startsWith("agent"))
      throw new Problem(403, "forbidden", "This route is for people. An agent's key cannot use it.");
  } else {
    if (access === "agent") throw new Problem(403, "forbidden", "This route is for agents. Send an agent's key.");
    if (!isForHalting) refuseLapsed(caller);
    requireRole(caller, asRole(access.replace("agent or ", "")));
    if (!limited && isLimited(caller)) throw beyondReach(caller, "This needs a role with no limits");
  }
  return caller;
}
