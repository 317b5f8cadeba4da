-- AlterTable
ALTER TABLE "Halt" ADD COLUMN "overdueAt" INTEGER;

-- CreateTable
CREATE TABLE "Instance" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "agent" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "firstSeenAt" INTEGER NOT NULL,
    "lastSeenAt" INTEGER NOT NULL,
    "coreId" TEXT,
    "probedAt" INTEGER,
    "answeredAt" INTEGER
);

-- CreateTable
CREATE TABLE "StreamHolder" (
    "coreId" TEXT NOT NULL PRIMARY KEY,
    "seenAt" INTEGER NOT NULL
);

-- CreateTable
CREATE TABLE "Ancestry" (
    "ancestorId" INTEGER NOT NULL,
    "runId" INTEGER NOT NULL,
    "otherAgent" TEXT,

    PRIMARY KEY ("ancestorId", "runId")
);

-- CreateTable
CREATE TABLE "ReceiptLine" (
    "haltId" TEXT NOT NULL,
    "instanceId" TEXT NOT NULL,
    "joinedAt" INTEGER,
    "stoppingAt" INTEGER,
    "stoppedAt" INTEGER,
    "blockedAt" INTEGER,
    "finishing" TEXT,
    "retiredAt" INTEGER,
    "retiredBy" TEXT,

    PRIMARY KEY ("haltId", "instanceId")
);

-- CreateTable
CREATE TABLE "ReceiptPermit" (
    "haltId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "instanceId" TEXT NOT NULL,
    "runId" INTEGER NOT NULL,
    "step" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "interruptible" INTEGER NOT NULL,

    PRIMARY KEY ("haltId", "seq")
);

-- CreateTable
CREATE TABLE "LateAct" (
    "haltId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "instanceId" TEXT NOT NULL,
    "runId" INTEGER NOT NULL,
    "run" TEXT NOT NULL,
    "decision" TEXT,
    "tool" TEXT,
    "ok" INTEGER NOT NULL,

    PRIMARY KEY ("haltId", "seq")
);

-- CreateIndex
CREATE INDEX "Instance_agent_idx" ON "Instance"("agent");

-- CreateIndex
CREATE INDEX "Ancestry_otherAgent_runId_idx" ON "Ancestry"("otherAgent", "runId");
