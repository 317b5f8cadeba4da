-- CreateTable
CREATE TABLE "KeptMarks" (
    "seq" BIGINT NOT NULL,
    "runId" BIGINT NOT NULL,

    CONSTRAINT "KeptMarks_pkey" PRIMARY KEY ("seq")
);

-- The planner's statistics keep samples of a column's values, where no erasure reaches them. Restating a column's
-- type drops the samples that it has, and rewrites nothing.
ALTER TABLE "Entry"
    ALTER COLUMN "content" TYPE TEXT, ALTER COLUMN "content" SET STATISTICS 0,
    ALTER COLUMN "notes" TYPE TEXT, ALTER COLUMN "notes" SET STATISTICS 0,
    ALTER COLUMN "salt" TYPE TEXT, ALTER COLUMN "salt" SET STATISTICS 0,
    ALTER COLUMN "bodyDigest" TYPE TEXT, ALTER COLUMN "bodyDigest" SET STATISTICS 0;
ALTER TABLE "Halt"
    ALTER COLUMN "reason" TYPE TEXT, ALTER COLUMN "reason" SET STATISTICS 0,
    ALTER COLUMN "releaseReason" TYPE TEXT, ALTER COLUMN "releaseReason" SET STATISTICS 0;
ALTER TABLE "Alert"
    ALTER COLUMN "summary" TYPE TEXT, ALTER COLUMN "summary" SET STATISTICS 0;
ALTER TABLE "Page"
    ALTER COLUMN "summary" TYPE TEXT, ALTER COLUMN "summary" SET STATISTICS 0,
    ALTER COLUMN "latestSummary" TYPE TEXT, ALTER COLUMN "latestSummary" SET STATISTICS 0;
ALTER TABLE "Delivery"
    ALTER COLUMN "message" TYPE TEXT, ALTER COLUMN "message" SET STATISTICS 0;
ALTER TABLE "Draw"
    ALTER COLUMN "outcome" TYPE TEXT, ALTER COLUMN "outcome" SET STATISTICS 0;
ALTER TABLE "PeerAction"
    ALTER COLUMN "anticipates" TYPE TEXT, ALTER COLUMN "anticipates" SET STATISTICS 0,
    ALTER COLUMN "bodyDigest" TYPE TEXT, ALTER COLUMN "bodyDigest" SET STATISTICS 0;
ALTER TABLE "Point"
    ALTER COLUMN "memory" TYPE TEXT, ALTER COLUMN "memory" SET STATISTICS 0;
ALTER TABLE "HeldStep"
    ALTER COLUMN "sealed" TYPE TEXT, ALTER COLUMN "sealed" SET STATISTICS 0;
