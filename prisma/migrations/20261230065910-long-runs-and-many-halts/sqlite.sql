-- CreateTable
CREATE TABLE "RunSummary" (
    "runId" INTEGER NOT NULL PRIMARY KEY,
    "seq" INTEGER NOT NULL,
    "format" TEXT NOT NULL,
    "data" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "RunIndex" (
    "runId" INTEGER NOT NULL,
    "key" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,

    PRIMARY KEY ("runId", "key", "seq")
);

-- CreateIndex
CREATE INDEX "Halt_releasedSeq_idx" ON "Halt"("releasedSeq");

-- CreateIndex
CREATE INDEX "Halt_runId_idx" ON "Halt"("runId");

-- CreateIndex
CREATE INDEX "ReceiptLine_instanceId_idx" ON "ReceiptLine"("instanceId");
