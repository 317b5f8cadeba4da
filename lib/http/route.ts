import type { IncomingMessage, ServerResponse } from "node:http";
import type { z } from "zod";
import type { Problem } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import type { AgentCaller, Caller, PersonCaller } from "@/lib/features/fleet/people/caller";
import type { Role } from "@/lib/features/fleet/people/roles";
import type { Read } from "@/lib/features/reader/reads";
import { ANSWERS, type Answer, type JsonRoute } from "./answers";
import type { Dashboard } from "./dashboard-proxy";

export const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"] as const;
export type Method = (typeof METHODS)[number];

/** In a path, `{name}` matches one segment, and a final `{...name}` all that is left. */
type RouteName = `${Method} ${string}`;

/** Who may call: anyone, an agent, a person with at least this role, or either of the last two. */
export type Access = "public" | "agent" | Role | `agent or ${Role}`;

type CallerFor<Who extends Access> = Who extends "public"
  ? undefined
  : Who extends "agent"
    ? AgentCaller
    : Who extends Role
      ? PersonCaller
      : Caller;

export type ParamOf<Name> = Name extends `${string}{${infer Param}}${infer Rest}` ? Param | ParamOf<Rest> : never;

type Schema = z.ZodType | undefined;
type Parsed<Given extends Schema, Otherwise = undefined> = Given extends z.ZodType ? z.output<Given> : Otherwise;

/** What one server serves. */
export interface Site {
  core: Core;
  routes: readonly Route[];
  dashboard: Dashboard;
}

interface Call<Who extends Access, Params, Query, Body> extends Site {
  caller: CallerFor<Who>;
  params: Params;
  query: Query;
  body: Body;
  /** The body as it was sent. It counts against the caller until the handler ends. */
  readBytes(maxBytes?: number): Promise<Buffer>;
  request: IncomingMessage;
  response: ServerResponse;
}

/** A handler returns nothing where the answer is empty, or where it writes the response itself. A `Read` is run for it. */
type Returned<Name> = Name extends JsonRoute
  ? Answer<Name> extends Record<string, never>
    ? Nothing
    : Answer<Name> | Read<Answer<Name>>
  : Nothing;
type Nothing = ReturnType<() => void>;

/**
 * How a route serves a person whose reach is limited. One that does not say is refused to them.
 * - `filtered`: the handler gets a core that only reads, and sees only what they may.
 * - A guard throws unless all that the handler touches is theirs. It runs first, and only for them.
 * - `by handler`: the handler touches nothing of any team's, or looks at the caller's reach itself.
 */
type Limited<Given> = "filtered" | "by handler" | { guard(call: Given): unknown }["guard"];

interface Definition<Who extends Access, Params extends Schema, Query extends Schema, Body extends Schema> {
  access: Who;
  summary: string;
  /** It makes a halt or shows whether one holds, and so also serves a person whose single sign-on has lapsed. */
  isForHalting?: true;
  /** Without it, each parameter in the path is a name. */
  params?: Params;
  query?: Query;
  /** A JSON body. Without it a person may send no fields, and the body of anyone else is left for the handler to read. */
  body?: Body;
  /** `body` then only describes it, and the handler has it parsed in the pool. */
  readsOwnBody?: true;
  maxBodyBytes?: number;
  /** A status besides 200 that the handler may set, and that comes with the same answer. */
  otherStatus?: number;
  /** For a route that streams, or speaks an outside protocol, and so writes the response itself. */
  sends?: { mediaTypes: string[]; schema?: z.ZodType };
  /** For protocols that carry the key somewhere other than `Authorization: Bearer`. */
  secretOf?(request: IncomingMessage): string | undefined;
  /** For protocols with errors of their own shape. */
  sendProblem?(response: ServerResponse, problem: Problem, request: IncomingMessage, core: Core): void;
}

export interface Route<
  Name extends RouteName = RouteName,
  Who extends Access = Access,
  Query extends Schema = Schema,
  Body extends Schema = Schema,
> extends Definition<Who, Schema, Query, Body> {
  name: Name;
  method: Method;
  path: string;
  answer: Schema;
  handle(call: Call<Access, unknown, unknown, unknown>): unknown;
  limited?: Limited<Call<Role, unknown, unknown, unknown>>;
}

const answers: Record<string, Schema> = ANSWERS;

/** A route has a row in `ANSWERS`, which its handler must return, or says what else it `sends`. */
export function route<
  const Name extends RouteName,
  Who extends Access,
  Params extends Schema = undefined,
  Query extends Schema = undefined,
  Body extends Schema = undefined,
>(
  name: Name,
  definition: Definition<Who, Params, Query, Body> & {
    handle(
      call: Call<Who, Parsed<Params, Record<ParamOf<Name>, string>>, Parsed<Query>, Parsed<Body>>,
    ): Returned<Name> | Promise<Returned<Name>>;
    limited?: Limited<Call<Role, Parsed<Params, Record<ParamOf<Name>, string>>, Parsed<Query>, Parsed<Body>>>;
  } & (Name extends JsonRoute ? { sends?: never } : { sends: object }),
): NoInfer<Route<Name, Who, Query, Body>> {
  const [method, path] = name.split(" ") as [Method, string];
  return { ...definition, name, method, path, answer: answers[name] };
}
