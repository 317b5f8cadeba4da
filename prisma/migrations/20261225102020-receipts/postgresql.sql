-- AlterTable
ALTER TABLE "Halt" ADD COLUMN     "overdueAt" BIGINT;

-- CreateTable
CREATE TABLE "Instance" (
    "id" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "firstSeenAt" BIGINT NOT NULL,
    "lastSeenAt" BIGINT NOT NULL,
    "coreId" TEXT,
    "probedAt" BIGINT,
    "answeredAt" BIGINT,

    CONSTRAINT "Instance_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "StreamHolder" (
    "coreId" TEXT NOT NULL,
    "seenAt" BIGINT NOT NULL,

    CONSTRAINT "StreamHolder_pkey" PRIMARY KEY ("coreId")
);

-- CreateTable
CREATE TABLE "Ancestry" (
    "ancestorId" BIGINT NOT NULL,
    "runId" BIGINT NOT NULL,
    "otherAgent" TEXT,

    CONSTRAINT "Ancestry_pkey" PRIMARY KEY ("ancestorId","runId")
);

-- CreateTable
CREATE TABLE "ReceiptLine" (
    "haltId" TEXT NOT NULL,
    "instanceId" TEXT NOT NULL,
    "joinedAt" BIGINT,
    "stoppingAt" BIGINT,
    "stoppedAt" BIGINT,
    "blockedAt" BIGINT,
    "finishing" TEXT,
    "retiredAt" BIGINT,
    "retiredBy" TEXT,

    CONSTRAINT "ReceiptLine_pkey" PRIMARY KEY ("haltId","instanceId")
);

-- CreateTable
CREATE TABLE "ReceiptPermit" (
    "haltId" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "instanceId" TEXT NOT NULL,
    "runId" BIGINT NOT NULL,
    "step" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "interruptible" BIGINT NOT NULL,

    CONSTRAINT "ReceiptPermit_pkey" PRIMARY KEY ("haltId","seq")
);

-- CreateTable
CREATE TABLE "LateAct" (
    "haltId" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "instanceId" TEXT NOT NULL,
    "runId" BIGINT NOT NULL,
    "run" TEXT NOT NULL,
    "decision" TEXT,
    "tool" TEXT,
    "ok" BIGINT NOT NULL,

    CONSTRAINT "LateAct_pkey" PRIMARY KEY ("haltId","seq")
);

-- CreateIndex
CREATE INDEX "Instance_agent_idx" ON "Instance"("agent");

-- CreateIndex
CREATE INDEX "Ancestry_otherAgent_runId_idx" ON "Ancestry"("otherAgent", "runId");
