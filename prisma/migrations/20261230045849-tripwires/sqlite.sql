-- CreateTable
CREATE TABLE "TripwireCount" (
    "agent" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "hits" TEXT NOT NULL,
    "rehearsedSeq" INTEGER NOT NULL,

    PRIMARY KEY ("agent", "key")
);

-- CreateTable
CREATE TABLE "Trip" (
    "seq" INTEGER NOT NULL PRIMARY KEY,
    "agent" TEXT NOT NULL,
    "haltId" TEXT
);

-- CreateIndex
CREATE INDEX "Trip_agent_seq_idx" ON "Trip"("agent", "seq");

-- CreateIndex
CREATE INDEX "Trip_haltId_idx" ON "Trip"("haltId");
