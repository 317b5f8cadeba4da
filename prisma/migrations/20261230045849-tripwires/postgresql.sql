-- CreateTable
CREATE TABLE "TripwireCount" (
    "agent" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "hits" TEXT NOT NULL,
    "rehearsedSeq" BIGINT NOT NULL,

    CONSTRAINT "TripwireCount_pkey" PRIMARY KEY ("agent","key")
);

-- CreateTable
CREATE TABLE "Trip" (
    "seq" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "haltId" TEXT,

    CONSTRAINT "Trip_pkey" PRIMARY KEY ("seq")
);

-- CreateIndex
CREATE INDEX "Trip_agent_seq_idx" ON "Trip"("agent", "seq");

-- CreateIndex
CREATE INDEX "Trip_haltId_idx" ON "Trip"("haltId");
