import type { Route } from "../route";
import { agentRoutes } from "./agents";
import { alertRoutes } from "./alerts";
import { drillRoutes } from "./drills";
import { haltRoutes } from "./halts";
import { integrationRoutes } from "./integrations";
import { invariantRoutes } from "./invariants";
import { ledgerRoutes } from "./ledger";
import { peerRoutes } from "./peers";
import { peopleRoutes } from "./people";
import { policyRoutes } from "./policies";
import { proxyRoutes } from "./proxies";
import { reviewRoutes } from "./reviews";
import { serviceRoutes } from "./service";
import { signInRoutes } from "./sign-in";
import { slackRoutes } from "./slack";
import { stepRoutes } from "./steps";
import { tracesRoute } from "./traces";
import { upstreamRoutes } from "./upstreams";

const FIXED_ROUTES = [
  ...stepRoutes,
  ...haltRoutes,
  ...drillRoutes,
  ...alertRoutes,
  ...slackRoutes,
  ...reviewRoutes,
  ...peerRoutes,
  ...invariantRoutes,
  ...agentRoutes,
  ...policyRoutes,
  ...ledgerRoutes,
  ...peopleRoutes,
  ...signInRoutes,
  ...upstreamRoutes,
  ...integrationRoutes,
  tracesRoute,
  ...serviceRoutes,
];

/** What clients know of the routes. They import this type only, and so none of the core. */
export type KnownRoute = (typeof FIXED_ROUTES)[number];

export const ROUTES: readonly Route[] = [...FIXED_ROUTES, ...proxyRoutes];
