import type { Route } from "../route";

export const drillRoutes: Route[] = [];
