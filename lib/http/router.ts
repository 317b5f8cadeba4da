import { parse } from "@/lib/base/parse";
import { invalid, Problem } from "@/lib/base/problem";
import { nameField } from "@/lib/rules/fields";
import type { Route } from "./route";

export interface Match {
  route: Route;
  /** Still percent-encoded: a caller is authorised before its input is judged. */
  rawParams: Record<string, string>;
}

const patternOf = (path: string): RegExp =>
  new RegExp(
    `^${path
      .replaceAll(/\.(?![^{]*})/g, "\\.")
      .replace(/\{\.\.\.(\w+)\}/, "(?<$1>.+)")
      .replaceAll(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`,
  );

const firstSegment = (path: string): string => path.split("/", 2)[1] ?? "";

export class Router {
  readonly #fixed = new Map<string, Route>();
  readonly #patterns: { route: Route; pattern: RegExp }[];
  readonly #prefixes: Set<string>;

  constructor(routes: readonly Route[]) {
    for (const route of routes) if (!route.path.includes("{")) this.#fixed.set(`${route.method} ${route.path}`, route);
    this.#patterns = routes.map((route) => ({ route, pattern: patternOf(route.path) }));
    this.#prefixes = new Set(routes.map(({ path }) => firstSegment(path)));
  }

  /** Nothing, for a path that belongs to the dashboard. */
  match(method: string, path: string): Match | undefined {
    // Monitors often ask with HEAD.
    const fixed = this.#fixed.get(`${method === "HEAD" && !path.startsWith("/v1/") ? "GET" : method} ${path}`);
    if (fixed) return { route: fixed, rawParams: {} };
    if (!this.#prefixes.has(firstSegment(path))) return undefined;
    const candidates = this.#patterns.filter(({ pattern }) => pattern.test(path));
    const found = candidates.find(({ route }) => route.method === method);
    if (found) return { route: found.route, rawParams: { ...found.pattern.exec(path)?.groups } };
    if (candidates.length === 0) throw new Problem(404, "unknown_route", "There is no such route.");
    throw new Problem(
      405,
      "method_not_allowed",
      `This route takes ${candidates.map(({ route }) => route.method).join(" or ")}.`,
    );
  }
}

function decodeParam(name: string, raw: string): string {
  try {
    return parse(nameField, decodeURIComponent(raw));
  } catch (error) {
    throw invalid(name, error instanceof Problem ? error.message : "is not valid percent-encoding");
  }
}

export const decodeParams = (rawParams: Match["rawParams"]): Record<string, string> =>
  Object.fromEntries(Object.entries(rawParams).map(([name, raw]) => [name, decodeParam(name, raw)]));
