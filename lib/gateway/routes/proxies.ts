import type { Route } from "../route";

export const proxyRoutes: Route[] = [];
