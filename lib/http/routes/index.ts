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
import { stepRoutes } from "./steps";

export const ROUTES: readonly Route[] = [
  ...stepRoutes,
  ...haltRoutes,
  ...drillRoutes,
  ...alertRoutes,
  ...reviewRoutes,
  ...peerRoutes,
  ...invariantRoutes,
  ...agentRoutes,
  ...policyRoutes,
  ...ledgerRoutes,
  ...peopleRoutes,
  ...signInRoutes,
  ...proxyRoutes,
  ...integrationRoutes,
  ...serviceRoutes,
];
