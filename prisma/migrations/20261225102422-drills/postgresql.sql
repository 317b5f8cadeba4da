-- CreateTable
CREATE TABLE "DrillSchedule" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "plan" TEXT NOT NULL,
    "firstAt" TEXT NOT NULL,
    "timeZone" TEXT NOT NULL,
    "every" TEXT NOT NULL,
    "reminders" TEXT NOT NULL,
    "createdAt" BIGINT NOT NULL,
    "createdBy" TEXT NOT NULL,
    "endedAt" BIGINT,

    CONSTRAINT "DrillSchedule_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Drill" (
    "id" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "scheduleId" TEXT,
    "occurrence" BIGINT,
    "plan" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "cause" TEXT,
    "dueAt" BIGINT NOT NULL,
    "remindAt" BIGINT,
    "postponed" BIGINT NOT NULL,
    "pagedAt" BIGINT,
    "haltId" TEXT,
    "startedAt" BIGINT,
    "startedBy" TEXT,
    "endedAt" BIGINT,
    "instances" BIGINT,
    "stopped" BIGINT,
    "medianMs" BIGINT,
    "slowestMs" BIGINT,
    "signedOffAt" BIGINT,
    "signedOffBy" TEXT,

    CONSTRAINT "Drill_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "DrillEntry" (
    "drillId" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,

    CONSTRAINT "DrillEntry_pkey" PRIMARY KEY ("drillId","seq")
);

-- CreateIndex
CREATE UNIQUE INDEX "Drill_seq_key" ON "Drill"("seq");

-- CreateIndex
CREATE INDEX "Drill_state_endedAt_idx" ON "Drill"("state", "endedAt");

-- CreateIndex
CREATE UNIQUE INDEX "Drill_scheduleId_occurrence_key" ON "Drill"("scheduleId", "occurrence");
