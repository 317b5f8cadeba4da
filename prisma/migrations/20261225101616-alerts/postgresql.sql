-- AlterTable
ALTER TABLE "Alert" DROP CONSTRAINT "Alert_pkey",
DROP COLUMN "agent",
ADD COLUMN     "agents" TEXT,
ADD COLUMN     "id" TEXT NOT NULL,
ADD COLUMN     "pageIds" TEXT,
ADD COLUMN     "pending" BOOLEAN NOT NULL,
ADD COLUMN     "resolvedBy" TEXT,
ADD CONSTRAINT "Alert_pkey" PRIMARY KEY ("id");

-- CreateTable
CREATE TABLE "Destination" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "type" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "host" TEXT NOT NULL,
    "tags" TEXT NOT NULL,
    "minSeverity" TEXT NOT NULL,
    "beatEveryMs" BIGINT,
    "nextBeatAt" BIGINT,
    "createdAt" BIGINT NOT NULL,
    "createdBy" TEXT NOT NULL,
    "failures" BIGINT NOT NULL,
    "lastError" TEXT,
    "deliveredAt" BIGINT,

    CONSTRAINT "Destination_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Page" (
    "id" TEXT NOT NULL,
    "destinationId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "severity" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "latestSummary" TEXT NOT NULL,
    "lastAlertAt" BIGINT NOT NULL,
    "alerts" BIGINT NOT NULL,
    "openAlerts" BIGINT NOT NULL,
    "told" BIGINT NOT NULL,
    "toldAt" BIGINT NOT NULL,
    "repeats" BOOLEAN NOT NULL,
    "dueAt" BIGINT,
    "closedAt" BIGINT,

    CONSTRAINT "Page_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Delivery" (
    "id" TEXT NOT NULL,
    "position" BIGINT NOT NULL,
    "destinationId" TEXT NOT NULL,
    "destinationName" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "message" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "queuedAt" BIGINT NOT NULL,
    "attempts" BIGINT NOT NULL,
    "dueAt" BIGINT NOT NULL,
    "attemptedAt" BIGINT,
    "result" TEXT,

    CONSTRAINT "Delivery_pkey" PRIMARY KEY ("id")
);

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

-- CreateIndex
CREATE INDEX "Alert_key_resolvedAt_idx" ON "Alert"("key", "resolvedAt");

-- CreateIndex
CREATE INDEX "Alert_pending_raisedSeq_idx" ON "Alert"("pending", "raisedSeq");

-- CreateIndex
CREATE INDEX "Alert_resolvedAt_raisedSeq_idx" ON "Alert"("resolvedAt", "raisedSeq");

-- CreateIndex
CREATE INDEX "Alert_raisedSeq_id_idx" ON "Alert"("raisedSeq", "id");
