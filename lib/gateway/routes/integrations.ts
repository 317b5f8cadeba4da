import type { Route } from "../route";

export const integrationRoutes: Route[] = [];
