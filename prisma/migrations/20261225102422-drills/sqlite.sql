-- CreateTable
CREATE TABLE "DrillSchedule" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "plan" TEXT NOT NULL,
    "firstAt" TEXT NOT NULL,
    "timeZone" TEXT NOT NULL,
    "every" TEXT NOT NULL,
    "reminders" TEXT NOT NULL,
    "createdAt" INTEGER NOT NULL,
    "createdBy" TEXT NOT NULL,
    "endedAt" INTEGER
);

-- CreateTable
CREATE TABLE "Drill" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "seq" INTEGER NOT NULL,
    "scheduleId" TEXT,
    "occurrence" INTEGER,
    "plan" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "cause" TEXT,
    "dueAt" INTEGER NOT NULL,
    "remindAt" INTEGER,
    "postponed" INTEGER NOT NULL,
    "pagedAt" INTEGER,
    "haltId" TEXT,
    "startedAt" INTEGER,
    "startedBy" TEXT,
    "endedAt" INTEGER,
    "instances" INTEGER,
    "stopped" INTEGER,
    "medianMs" INTEGER,
    "slowestMs" INTEGER,
    "signedOffAt" INTEGER,
    "signedOffBy" TEXT
);

-- CreateTable
CREATE TABLE "DrillEntry" (
    "drillId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,

    PRIMARY KEY ("drillId", "seq")
);

-- CreateIndex
CREATE UNIQUE INDEX "Drill_seq_key" ON "Drill"("seq");

-- CreateIndex
CREATE INDEX "Drill_state_endedAt_idx" ON "Drill"("state", "endedAt");

-- CreateIndex
CREATE UNIQUE INDEX "Drill_scheduleId_occurrence_key" ON "Drill"("scheduleId", "occurrence");
