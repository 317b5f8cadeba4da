-- DropIndex
DROP INDEX "Review_state_seq_idx";

-- AlterTable
ALTER TABLE "Review" DROP COLUMN "decidedAt",
DROP COLUMN "decidedBy",
DROP COLUMN "expiresAt",
ADD COLUMN     "alerted" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "assignee" TEXT,
ADD COLUMN     "bypassCode" TEXT,
ADD COLUMN     "bypassSeenBy" TEXT,
ADD COLUMN     "closedAt" BIGINT,
ADD COLUMN     "closedBy" TEXT,
ADD COLUMN     "closedSeq" BIGINT,
ADD COLUMN     "code" TEXT,
ADD COLUMN     "count" BIGINT NOT NULL,
ADD COLUMN     "dueAt" BIGINT,
ADD COLUMN     "flaggedBy" TEXT,
ADD COLUMN     "lastAt" BIGINT NOT NULL,
ADD COLUMN     "mutedUntil" BIGINT NOT NULL,
ADD COLUMN     "peer" TEXT,
ADD COLUMN     "repeatKey" TEXT,
ADD COLUMN     "run" TEXT,
ADD COLUMN     "timeoutMs" BIGINT,
ADD COLUMN     "tool" TEXT,
ADD COLUMN     "usedSeq" BIGINT,
ADD COLUMN     "veto" BOOLEAN,
ALTER COLUMN "runId" DROP NOT NULL,
ALTER COLUMN "step" DROP NOT NULL;

-- CreateTable
CREATE TABLE "ReviewSubject" (
    "reviewId" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "runId" BIGINT,
    "step" TEXT,

    CONSTRAINT "ReviewSubject_pkey" PRIMARY KEY ("reviewId","seq")
);

-- CreateTable
CREATE TABLE "ReviewEvent" (
    "reviewId" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,

    CONSTRAINT "ReviewEvent_pkey" PRIMARY KEY ("reviewId","seq")
);

-- CreateTable
CREATE TABLE "ReviewSeat" (
    "reviewId" TEXT NOT NULL,
    "voter" TEXT NOT NULL,
    "vote" TEXT,
    "provider" TEXT,
    "votedAt" BIGINT,

    CONSTRAINT "ReviewSeat_pkey" PRIMARY KEY ("reviewId","voter")
);

-- CreateTable
CREATE TABLE "ReviewMute" (
    "id" TEXT NOT NULL,
    "check" TEXT NOT NULL,
    "agent" TEXT,
    "code" TEXT,
    "until" BIGINT NOT NULL,
    "actor" TEXT NOT NULL,

    CONSTRAINT "ReviewMute_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "ReviewSubject_runId_seq_idx" ON "ReviewSubject"("runId", "seq");

-- CreateIndex
CREATE UNIQUE INDEX "Review_repeatKey_key" ON "Review"("repeatKey");

-- CreateIndex
CREATE INDEX "Review_state_seq_id_idx" ON "Review"("state", "seq", "id");

-- CreateIndex
CREATE INDEX "Review_kind_state_mutedUntil_idx" ON "Review"("kind", "state", "mutedUntil");

-- CreateIndex
CREATE INDEX "Review_dueAt_idx" ON "Review"("dueAt");

-- CreateIndex
CREATE INDEX "Review_closedSeq_id_idx" ON "Review"("closedSeq", "id");

-- CreateIndex
CREATE INDEX "Review_runId_idx" ON "Review"("runId");

-- CreateIndex
CREATE INDEX "Review_bypassCode_idx" ON "Review"("bypassCode");

-- AddForeignKey
ALTER TABLE "ReviewSeat" ADD CONSTRAINT "ReviewSeat_reviewId_fkey" FOREIGN KEY ("reviewId") REFERENCES "Review"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
