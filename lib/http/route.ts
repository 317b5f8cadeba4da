import type { IncomingMessage, ServerResponse } from "node:http";
import type { z } from "zod";
import type { Problem } from "@/lib/base/problem";
import type { Core } from "@/lib/features/core";
import type { AgentCaller, Caller, PersonCaller } from "@/lib/features/fleet/people/caller";
import type { Role } from "@/lib/features/fleet/people/roles";
import type { Dashboard } from "./dashboard-proxy";

export const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"] as const;

/** Who may call: anyone, an agent, a person with at least this role, or either of the last two. */
export type Access = "public" | "agent" | Role | `agent or ${Role}`;

type CallerFor<Who extends Access> = Who extends "public"
  ? undefined
  : Who extends "agent"
    ? AgentCaller
    : Who extends Role
      ? PersonCaller
      : Caller;

type ParamsOf<Path extends string> = Path extends `${string}{${infer Name}}${infer Rest}`
  ? Record<Name extends `...${infer Tail}` ? Tail : Name, string> & ParamsOf<Rest>
  : unknown;

/** What one server serves. */
export interface Site {
  core: Core;
  routes: readonly Route[];
  dashboard: Dashboard;
}

export interface Call<Who extends Access = Access, Path extends string = string, Body = unknown, Query = unknown>
  extends Site {
  caller: CallerFor<Who>;
  params: ParamsOf<Path>;
  query: Query;
  body: Body;
  request: IncomingMessage;
  response: ServerResponse;
}

export interface Route<Who extends Access = Access, Path extends string = string, Body = unknown, Query = unknown> {
  method: (typeof METHODS)[number];
  /** `{name}` matches one segment, and a final `{...name}` all that is left. */
  path: Path;
  access: Who;
  summary: string;
  /** A JSON body. Without it a person may send no fields, and the body of anyone else is left for the handler to read. */
  body?: z.ZodType<Body>;
  /** Where `body` is a union: the form that an input is meant as, so that an error can name its field. */
  formOf?(input: unknown): z.ZodType<Body>;
  maxBodyBytes?: number;
  query?: z.ZodType<Query>;
  /** For protocols that carry the key somewhere other than `Authorization: Bearer`. */
  secretOf?(request: IncomingMessage): string | undefined;
  /** For protocols with errors of their own shape. */
  sendProblem?(response: ServerResponse, problem: Problem, request: IncomingMessage): void;
  /** What it returns is sent as JSON, unless it has begun the response itself. */
  handle(call: Call<Who, Path, Body, Query>): unknown;
}

export const route = <Who extends Access, Path extends string, Body = undefined, Query = undefined>(
  definition: Route<Who, Path, Body, Query>,
): Route => definition as unknown as Route;
