-- CreateTable
CREATE TABLE "Destination" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "type" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "host" TEXT NOT NULL,
    "tags" TEXT NOT NULL,
    "minSeverity" TEXT NOT NULL,
    "beatEveryMs" INTEGER,
    "nextBeatAt" INTEGER,
    "createdAt" INTEGER NOT NULL,
    "createdBy" TEXT NOT NULL,
    "failures" INTEGER NOT NULL,
    "lastError" TEXT,
    "deliveredAt" INTEGER
);

-- CreateTable
CREATE TABLE "Page" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "destinationId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "severity" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "latestSummary" TEXT NOT NULL,
    "lastAlertAt" INTEGER NOT NULL,
    "alerts" INTEGER NOT NULL,
    "openAlerts" INTEGER NOT NULL,
    "told" INTEGER NOT NULL,
    "toldAt" INTEGER NOT NULL,
    "repeats" BOOLEAN NOT NULL,
    "dueAt" INTEGER,
    "closedAt" INTEGER
);

-- CreateTable
CREATE TABLE "Delivery" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "position" INTEGER NOT NULL,
    "destinationId" TEXT NOT NULL,
    "destinationName" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "message" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "queuedAt" INTEGER NOT NULL,
    "attempts" INTEGER NOT NULL,
    "dueAt" INTEGER NOT NULL,
    "attemptedAt" INTEGER,
    "result" TEXT
);

-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Alert" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "key" TEXT NOT NULL,
    "raisedSeq" INTEGER NOT NULL,
    "kind" TEXT NOT NULL,
    "severity" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "agents" TEXT,
    "count" INTEGER NOT NULL,
    "raisedAt" INTEGER NOT NULL,
    "resolvedAt" INTEGER,
    "resolvedBy" TEXT,
    "pending" BOOLEAN NOT NULL,
    "pageIds" TEXT
);
INSERT INTO "new_Alert" ("count", "key", "kind", "path", "raisedAt", "raisedSeq", "resolvedAt", "severity", "summary") SELECT "count", "key", "kind", "path", "raisedAt", "raisedSeq", "resolvedAt", "severity", "summary" FROM "Alert";
DROP TABLE "Alert";
ALTER TABLE "new_Alert" RENAME TO "Alert";
CREATE INDEX "Alert_key_resolvedAt_idx" ON "Alert"("key", "resolvedAt");
CREATE INDEX "Alert_pending_raisedSeq_idx" ON "Alert"("pending", "raisedSeq");
CREATE INDEX "Alert_resolvedAt_raisedSeq_idx" ON "Alert"("resolvedAt", "raisedSeq");
CREATE INDEX "Alert_raisedSeq_id_idx" ON "Alert"("raisedSeq", "id");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;

-- CreateIndex
CREATE UNIQUE INDEX "Destination_name_key" ON "Destination"("name");

-- CreateIndex
CREATE INDEX "Page_destinationId_kind_lastAlertAt_idx" ON "Page"("destinationId", "kind", "lastAlertAt");

-- CreateIndex
CREATE INDEX "Page_dueAt_idx" ON "Page"("dueAt");

-- CreateIndex
CREATE UNIQUE INDEX "Delivery_position_key" ON "Delivery"("position");

-- CreateIndex
CREATE INDEX "Delivery_state_destinationId_kind_position_idx" ON "Delivery"("state", "destinationId", "kind", "position");
