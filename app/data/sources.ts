// What each screen reads. Every source is served at /data/NAME, so that open screens can read it again.

import { join } from "node:path";
import { z } from "zod";
import { defineSource } from "@/app/_server/source";
import { positionField } from "@/lib/base/paging";
import {
  alertFilterSchema,
  deliveryFilterSchema,
  listDeliveries,
  listDestinations,
  readAlerts,
} from "@/lib/features/alerts/queries";
import { requireFleet } from "@/lib/features/fleet/people/guards";
import { listCredentials, readPeople } from "@/lib/features/fleet/people/queries";
import { editorFilterSchema, readEditor } from "@/lib/features/fleet/policies/editor-queries";
import { listUpstreams, readConnection } from "@/lib/features/fleet/upstreams/queries";
import { invariantParamsSchema, readInvariant, readInvariants } from "@/lib/features/invariants/queries";
import { scoreboardParamsSchema } from "@/lib/features/invariants/scoreboard";
import { drillFilterSchema, readDrills, readProof, shownReport } from "@/lib/features/kill-switch/drills/queries";
import {
  haltFilterSchema,
  loadHaltsScreen,
  loadReceiptScreen,
  receiptFilterSchema,
} from "@/lib/features/kill-switch/halts/queries";
import { latestTrips } from "@/lib/features/kill-switch/halts/trips";
import { instanceFilterSchema, loadInstances } from "@/lib/features/kill-switch/instances/queries";
import { contestParamsSchema, readContest } from "@/lib/features/peers/contest-screen";
import { listObservations, observationsParamsSchema } from "@/lib/features/peers/observations-screen";
import { peersParamsSchema, readPeers } from "@/lib/features/peers/peers-screen";
import { readTask } from "@/lib/features/peers/task-screen";
import { provenanceReceipt, traceForward } from "@/lib/features/peers/trace";
import { readEntryDetail, readLedgerPage } from "@/lib/features/records/queries";
import { ledgerFilterSchema } from "@/lib/features/records/search";
import { calibrationFilterSchema, readCalibration } from "@/lib/features/reviews/calibration";
import { readBypasses, readQueue, readResults, resultsParamsSchema } from "@/lib/features/reviews/queries";
import { queueFilterSchema } from "@/lib/features/reviews/queue";
import { readReviewPage, reviewPageParamsSchema } from "@/lib/features/reviews/review-page";
import { findById, findingFilterSchema, listFindings, runFilterSchema } from "@/lib/features/runs/queries";
import { suggestPolicy } from "@/lib/offline/suggest-policy";
import { agentFilterSchema, agentParamsSchema, listAgents, readAgent } from "@/lib/pipeline/screens/agents";
import { overviewParamsSchema, readOverview } from "@/lib/pipeline/screens/overview";
import { listRuns } from "@/lib/pipeline/screens/run-list";
import { readTimeline, timelineParamsSchema } from "@/lib/pipeline/screens/timeline";
import { nameField } from "@/lib/rules/fields";

export const overviewSource = defineSource({ name: "overview", params: overviewParamsSchema, load: readOverview });

export const searchSource = defineSource({
  name: "search",
  params: z.object({ text: nameField }),
  load: (db, { text }) => findById(db, text),
});

export const accountSource = defineSource({
  name: "account",
  params: z.object({}),
  load: (db, _params, now, person) => listCredentials(db, { owner: person.name, role: { not: null } }, now),
});

export const agentsSource = defineSource({ name: "agents", params: agentFilterSchema, load: listAgents });

export const connectionSource = defineSource({
  name: "connection",
  role: "admin",
  params: z.object({ id: nameField, after: z.coerce.number().int().min(0) }),
  // Next bundles this file, so the package is found from the process: dist/dashboard.js.
  load: (db, params) => readConnection(db, params, join(process.argv[1] ?? "", "..", "..")),
});

export const agentSource = defineSource({ name: "agent", params: agentParamsSchema, load: readAgent });

export const alertsSource = defineSource({ name: "alerts", params: alertFilterSchema, load: readAlerts });

export const destinationsSource = defineSource({
  name: "destinations",
  params: z.object({}),
  load: (db, _params, _now, person) => listDestinations(db, person.role),
});

export const deliveriesSource = defineSource({
  name: "deliveries",
  params: deliveryFilterSchema,
  load: listDeliveries,
});

export const calibrationSource = defineSource({
  name: "calibration",
  params: calibrationFilterSchema,
  load: readCalibration,
});

export const drillsSource = defineSource({ name: "drills", params: drillFilterSchema, load: readDrills });

export const proofSource = defineSource({
  name: "proof",
  params: z.object({}),
  load: (db, _params, now) => readProof(db, now),
});

export const drillSource = defineSource({
  name: "drill",
  params: z.object({ id: nameField }),
  load: (db, { id }, now) => shownReport(db, id, now),
});

export const findingsSource = defineSource({ name: "findings", params: findingFilterSchema, load: listFindings });

export const haltsSource = defineSource({ name: "halts", params: haltFilterSchema, load: loadHaltsScreen });

export const instancesSource = defineSource({
  name: "instances",
  params: instanceFilterSchema,
  load: (db, filter, now) => loadInstances(db, filter, { now }),
});

export const receiptSource = defineSource({
  name: "receipt",
  params: receiptFilterSchema,
  load: (db, filter, now) => loadReceiptScreen(db, filter, { now }),
});

export const invariantsSource = defineSource({
  name: "invariants",
  params: scoreboardParamsSchema,
  load: readInvariants,
});

export const invariantSource = defineSource({ name: "invariant", params: invariantParamsSchema, load: readInvariant });

export const ledgerSource = defineSource({
  name: "ledger",
  params: ledgerFilterSchema,
  load: (db, filter, _now, person) => readLedgerPage(db, filter, person.role),
});

export const entrySource = defineSource({
  name: "entry",
  params: z.object({ seq: positionField }),
  load: (db, { seq }) => readEntryDetail(db, seq),
});

const stepParamsSchema = z.object({ seq: positionField });

export const peersSource = defineSource({ name: "peers", params: peersParamsSchema, load: readPeers });

export const contestSource = defineSource({ name: "contest", params: contestParamsSchema, load: readContest });

export const observationsSource = defineSource({
  name: "observations",
  params: observationsParamsSchema,
  load: listObservations,
});

export const provenanceSource = defineSource({
  name: "provenance",
  params: stepParamsSchema,
  load: async (db, { seq }) => ({ receipt: await provenanceReceipt(db, seq) }),
});

export const taskSource = defineSource({ name: "task", params: z.object({ id: positionField }), load: readTask });

export const traceSource = defineSource({
  name: "trace",
  params: stepParamsSchema,
  load: async (db, { seq }) => ((await provenanceReceipt(db, seq)) ? traceForward(db, seq) : null),
});

export const peopleSource = defineSource({
  name: "people",
  role: "admin",
  params: z.object({}),
  load: (db, _params, now, person) => readPeople(db, now, person),
});

export const policySource = defineSource({
  name: "policy",
  params: editorFilterSchema,
  async load(db, params, _now, person) {
    const editor = await readEditor(db, params, person);
    return editor && { ...editor, trips: await latestTrips(db, editor.agents) };
  },
});

export const suggestionSource = defineSource({
  name: "policy-suggestion",
  params: z.object({ agent: nameField }),
  load: (db, { agent }) => suggestPolicy(db, agent),
});

export const queueSource = defineSource({ name: "reviews", params: queueFilterSchema, load: readQueue });

export const reviewSource = defineSource({
  name: "review",
  params: reviewPageParamsSchema,
  load: (db, params, now, person) => readReviewPage(db, params, { now, person }),
});

export const resultsSource = defineSource({ name: "review-results", params: resultsParamsSchema, load: readResults });

export const bypassesSource = defineSource({ name: "bypasses", params: z.object({}), load: readBypasses });

export const runsSource = defineSource({
  name: "runs",
  params: runFilterSchema,
  load: (db, filter) => listRuns(db, filter),
});

export const runSource = defineSource({ name: "run", params: timelineParamsSchema, load: readTimeline });

export const upstreamsSource = defineSource({
  name: "upstreams",
  role: "admin",
  params: z.object({}),
  async load(db, _params, _now, person) {
    requireFleet(person);
    return listUpstreams(db);
  },
});
