import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { z } from "zod";
import { isDatabaseError } from "@/lib/base/db/errors";
import { newId } from "@/lib/base/ids";
import { parse } from "@/lib/base/parse";
import { isProblem, Problem } from "@/lib/base/problem";
import { MAX_FORM_BYTES, parseJson, readBody } from "@/lib/base/wire/body";
import { sendJson, sendProblem } from "@/lib/base/wire/respond";
import type { Core } from "@/lib/features/core";
import { withNearMatch } from "@/lib/features/fleet/agents/near-match";
import type { Caller } from "@/lib/features/fleet/people/caller";
import { isLimited } from "@/lib/features/fleet/people/reach";
import { coreSeenBy } from "@/lib/features/fleet/teams/seen-by";
import { Read } from "@/lib/features/reader/reads";
import { authorise } from "./authorise";
import { claimFor } from "./claims";
import { createDashboardProxy } from "./dashboard-proxy";
import namedFields from "./named-fields.worker";
import type { Site } from "./route";
import { createRouter, decodeParams, type Match } from "./router";
import { sendRead } from "./send-read";
import { SlowRequests } from "./spare-connection";
import { closedShapeOf, parseExactly } from "./unknown-fields";

const NO_FIELDS = z.object({});

function asProblem(core: Core, error: unknown): Problem {
  if (isProblem(error)) return error;
  const errorId = newId("error");
  core.log.error({ err: error, errorId }, "Request failed");
  return isDatabaseError(error)
    ? new Problem(503, "store_unavailable", `The store cannot be read. The log has the cause under ${errorId}.`, {
        layer: "store",
        retryAfterSeconds: 1,
      })
    : new Problem(500, "internal_error", `Checksix failed. The log has the cause under ${errorId}.`);
}

function jsonOf(core: Core, caller: Caller | undefined, schema: z.ZodType, body: Buffer): unknown {
  if (body.length <= MAX_FORM_BYTES) return parseJson(body);
  const load = { lane: caller?.name ?? "", bytes: body.length };
  return core.pool.run(namedFields, { body, shape: closedShapeOf(schema) }, load);
}

async function serve(
  { core, routes, dashboard }: Site,
  { route, rawParams }: Match,
  search: string,
  request: IncomingMessage,
  response: ServerResponse,
) {
  let caller = await authorise(core, route, request);
  const names = decodeParams(rawParams);
  // An agent may be newer than this server, and is not stopped for that. Whoever signs in is a person.
  const fromPerson = caller ? caller.kind === "person" : route.body !== undefined;
  const read = fromPerson ? parseExactly : parse;
  const nothing = fromPerson && route.method !== "GET" ? NO_FIELDS : undefined;
  const [querySchema, bodySchema] = [route.query ?? nothing, route.body ?? nothing];
  const query = querySchema && read(querySchema, Object.fromEntries(new URLSearchParams(search)));
  let body: unknown;
  const claim = claimFor(core, caller);
  const readBytes = (maxBytes = route.maxBodyBytes) => readBody(request, maxBytes, claim);
  try {
    if (bodySchema && !route.readsOwnBody) {
      const bytes = await readBytes();
      const isEmpty = bytes.length === 0 && route.method !== "PUT";
      body = read(bodySchema, isEmpty ? {} : await jsonOf(core, caller, bodySchema, bytes));
      // A body can be slow, and a person disabled meanwhile. A step's key is checked again under the lock.
      if (caller?.kind === "person") caller = await authorise(core, route, request);
    }
    const params = route.params ? parse(route.params, names) : names;
    const call = { core, routes, dashboard, caller, params, query, body, readBytes, request, response };
    if (caller?.kind === "person" && isLimited(caller)) {
      if (route.limited === "filtered") call.core = await coreSeenBy(core, caller);
      else if (typeof route.limited === "function") await route.limited({ ...call, caller });
    }
    const result = await route.handle(call);
    if (result instanceof Read) await sendRead(call, result);
    else if (!response.headersSent) sendJson(response, response.statusCode, result ?? {});
  } catch (error) {
    throw caller?.kind === "person" ? await withNearMatch(core, caller, error) : error;
  } finally {
    claim.release();
  }
}

/** Authorises, parses and calls the route that a request names. Every other path goes to the dashboard. */
export function createDispatcher(site: Site): RequestListener {
  const { core, routes, dashboard } = site;
  const toDashboard = createDashboardProxy(core, dashboard);
  const [findRoute, slowRequests] = [createRouter(routes), new SlowRequests()];
  return async (request, response) => {
    let match: Match | undefined;
    try {
      const target = request.url ?? "/";
      const mark = target.includes("?") ? target.indexOf("?") : target.length;
      match = findRoute(request.method ?? "GET", target.slice(0, mark));
      if (!slowRequests.admit(request, response, match ? "core" : "dashboard")) return;
      if (match) await serve(site, match, target.slice(mark), request, response);
      else toDashboard(request, response);
    } catch (error) {
      const problem = asProblem(core, error);
      if (response.writableEnded) return;
      if (response.headersSent) response.destroy();
      else (match?.route.sendProblem ?? sendProblem)(response, problem, request, core);
    }
  };
}
