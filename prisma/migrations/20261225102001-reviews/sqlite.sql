-- CreateTable
CREATE TABLE "ReviewSubject" (
    "reviewId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "runId" INTEGER,
    "step" TEXT,

    PRIMARY KEY ("reviewId", "seq")
);

-- CreateTable
CREATE TABLE "ReviewEvent" (
    "reviewId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,

    PRIMARY KEY ("reviewId", "seq")
);

-- CreateTable
CREATE TABLE "ReviewSeat" (
    "reviewId" TEXT NOT NULL,
    "voter" TEXT NOT NULL,
    "vote" TEXT,
    "provider" TEXT,
    "votedAt" INTEGER,

    PRIMARY KEY ("reviewId", "voter"),
    CONSTRAINT "ReviewSeat_reviewId_fkey" FOREIGN KEY ("reviewId") REFERENCES "Review" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "ReviewMute" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "check" TEXT NOT NULL,
    "agent" TEXT,
    "code" TEXT,
    "until" INTEGER NOT NULL,
    "actor" TEXT NOT NULL
);

-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Review" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "kind" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "lastAt" INTEGER NOT NULL,
    "count" INTEGER NOT NULL,
    "agent" TEXT NOT NULL,
    "runId" INTEGER,
    "run" TEXT,
    "step" TEXT,
    "tool" TEXT,
    "check" TEXT NOT NULL,
    "code" TEXT,
    "peer" TEXT,
    "flaggedBy" TEXT,
    "repeatKey" TEXT,
    "assignee" TEXT,
    "mutedUntil" INTEGER NOT NULL,
    "timeoutMs" INTEGER,
    "dueAt" INTEGER,
    "alerted" BOOLEAN NOT NULL DEFAULT false,
    "veto" BOOLEAN,
    "bypassCode" TEXT,
    "bypassSeenBy" TEXT,
    "closedSeq" INTEGER,
    "closedAt" INTEGER,
    "closedBy" TEXT,
    "usedSeq" INTEGER
);
INSERT INTO "new_Review" ("agent", "at", "check", "id", "kind", "runId", "seq", "state", "step") SELECT "agent", "at", "check", "id", "kind", "runId", "seq", "state", "step" FROM "Review";
DROP TABLE "Review";
ALTER TABLE "new_Review" RENAME TO "Review";
CREATE UNIQUE INDEX "Review_repeatKey_key" ON "Review"("repeatKey");
CREATE INDEX "Review_state_seq_id_idx" ON "Review"("state", "seq", "id");
CREATE INDEX "Review_kind_state_mutedUntil_idx" ON "Review"("kind", "state", "mutedUntil");
CREATE INDEX "Review_dueAt_idx" ON "Review"("dueAt");
CREATE INDEX "Review_closedSeq_id_idx" ON "Review"("closedSeq", "id");
CREATE INDEX "Review_runId_idx" ON "Review"("runId");
CREATE INDEX "Review_bypassCode_idx" ON "Review"("bypassCode");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;

-- CreateIndex
CREATE INDEX "ReviewSubject_runId_seq_idx" ON "ReviewSubject"("runId", "seq");
