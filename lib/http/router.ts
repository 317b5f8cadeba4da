import FindMyWay from "find-my-way";
import { parse } from "@/lib/base/parse";
import { invalid, Problem } from "@/lib/base/problem";
import { nameField } from "@/lib/rules/fields";
import { METHODS, type Route } from "./route";

export interface Match {
  route: Route;
  /** Still percent-encoded: a caller is authorised before its input is judged. */
  rawParams: Record<string, string | undefined>;
}

const firstSegment = (path: string): string => path.split("/", 2)[1] ?? "";

/** The function that it returns gives nothing for a path that belongs to the dashboard. */
export function createRouter(routes: readonly Route[]): (method: string, path: string) => Match | undefined {
  // A name that is too long is a 400 that says so, and not a 404.
  const tree = FindMyWay({ maxParamLength: Number.POSITIVE_INFINITY });
  const prefixes = new Set(routes.map(({ path }) => firstSegment(path)));
  for (const route of routes) {
    const { method, path } = route;
    // Monitors often ask with HEAD.
    const takesHead = method === "GET" && !path.startsWith("/v1/") && !path.includes("{");
    const pattern = path.replace(/\{\.\.\.\w+\}/, "*").replaceAll(/\{(\w+)\}/g, ":$1([^/]+)");
    tree.on(takesHead ? [method, "HEAD"] : method, pattern, () => {}, route);
  }

  function find(method: string, path: string): Match | undefined {
    const known = method === "HEAD" ? method : METHODS.find((each) => each === method);
    // The library decodes once, which gives back what was sent. It would read a last slash as an empty name.
    const found = known && tree.find(known, path.replaceAll(/[%#]|\/$/g, encodeURIComponent));
    if (!found) return undefined;
    const route: Route = found.store;
    const { "*": rest, ...named } = found.params;
    const restName = /\{\.\.\.(\w+)\}/.exec(route.path)?.[1];
    return { route, rawParams: restName ? { ...named, [restName]: rest } : named };
  }

  return (method, path) => {
    if (!path.startsWith("/") || !prefixes.has(firstSegment(path))) return undefined;
    const match = find(method, path);
    if (match) return match;
    const allowed = METHODS.filter((other) => find(other, path));
    if (allowed.length === 0) throw new Problem(404, "unknown_route", "There is no such route.");
    throw new Problem(405, "method_not_allowed", `This route takes ${allowed.join(" or ")}.`);
  };
}

function decodeParam(name: string, raw = ""): string {
  try {
    return parse(nameField, decodeURIComponent(raw));
  } catch (error) {
    throw invalid(name, error instanceof Problem ? error.message : "is not valid percent-encoding");
  }
}

export const decodeParams = (rawParams: Match["rawParams"]): Record<string, string> =>
  Object.fromEntries(Object.entries(rawParams).map(([name, raw]) => [name, decodeParam(name, raw)]));
