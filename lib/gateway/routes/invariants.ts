import type { Route } from "../route";

export const invariantRoutes: Route[] = [];
