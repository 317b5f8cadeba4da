import type { Route } from "../route";

export const ledgerRoutes: Route[] = [];
