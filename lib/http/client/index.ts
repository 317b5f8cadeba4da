// Calls the core by a route's name, from the command line, the dashboard or a browser.
import { z } from "zod";
import { EFFECT_UNKNOWN, fetchJson } from "@/lib/base/call-core";
import { Problem } from "@/lib/base/problem";
import { ANSWERS, type Answer, type JsonRoute } from "../answers";
import type { ParamOf } from "../route";
import type { KnownRoute } from "../routes/index";

type Routes = { [Route in KnownRoute as Route["name"]]: Route };
type InputOf<Schema> = [Schema] extends [undefined] ? Record<never, never> : z.input<NonNullable<Schema>>;

export type AccessOf<Name extends JsonRoute> = Routes[Name]["access"];
export type ParamsOf<Name extends JsonRoute> = Record<ParamOf<Name>, string | number>;
export type BodyOf<Name extends JsonRoute> = InputOf<Routes[Name]["body"]>;

/** It may be left out when nothing in it is required. */
type Part<Key extends string, Value> = Record<never, never> extends Value ? { [_ in Key]?: Value } : Record<Key, Value>;

interface AnyRequest {
  params?: object;
  query?: object;
  body?: unknown;
  headers?: Record<string, string>;
}

export type RequestOf<Name extends JsonRoute> = Name extends unknown
  ? AnyRequest &
      Part<"params", ParamsOf<Name>> &
      Part<"query", InputOf<Routes[Name]["query"]>> &
      Part<"body", BodyOf<Name>>
  : never;

export type Arguments<Name extends JsonRoute> =
  Record<never, never> extends RequestOf<Name> ? [request?: RequestOf<Name>] : [request: RequestOf<Name>];

export type Client = <Name extends JsonRoute>(name: Name, ...rest: Arguments<Name>) => Promise<Answer<Name>>;

/** Where the core is, and who asks. A browser's `url` is empty. */
export interface Target {
  url: string;
  headers?: Record<string, string>;
}

const schemas: { [Name in JsonRoute]: z.ZodType<Answer<Name>> } = ANSWERS;

function pathOf(template: string, { params = {}, query = {} }: AnyRequest): string {
  const path = template.replaceAll(/\{(\w+)\}/g, (_, name) => encodeURIComponent(Reflect.get(params, name)));
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** Every failure is a `Problem`, and so is an answer that does not fit the route's schema. */
export async function callRoute<Name extends JsonRoute>(
  { url, headers }: Target,
  name: Name,
  request: AnyRequest = {},
): Promise<Answer<Name>> {
  const [method = "", template = ""] = name.split(" ");
  const [path, body] = [pathOf(template, request), request.body];
  const answer = await fetchJson(url, { method, path, body, headers: { ...headers, ...request.headers } });
  const { data, error } = schemas[name].safeParse(answer);
  if (!error) return data;
  const field = z.core.toDotPath(error.issues[0]?.path ?? []) || "the whole";
  const message = `The answer to ${name} is not what this version of Checksix expects (at ${field}).`;
  throw new Problem(502, "unexpected_answer", method === "GET" ? message : `${message} ${EFFECT_UNKNOWN}`);
}

export const clientOf =
  (target: () => Target | Promise<Target>): Client =>
  async (name, ...[request]) =>
    callRoute(await target(), name, request);

export const bearerClient = (url: string, secret: string): Client =>
  clientOf(() => ({ url, headers: { authorization: `Bearer ${secret.trim()}` } }));
