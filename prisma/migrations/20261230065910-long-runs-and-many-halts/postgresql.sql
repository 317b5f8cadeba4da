-- CreateTable
CREATE TABLE "RunSummary" (
    "runId" BIGINT NOT NULL,
    "seq" BIGINT NOT NULL,
    "format" TEXT NOT NULL,
    "data" TEXT NOT NULL,

    CONSTRAINT "RunSummary_pkey" PRIMARY KEY ("runId")
);

-- CreateTable
CREATE TABLE "RunIndex" (
    "runId" BIGINT NOT NULL,
    "key" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,

    CONSTRAINT "RunIndex_pkey" PRIMARY KEY ("runId","key","seq")
);

-- CreateIndex
CREATE INDEX "Halt_releasedSeq_idx" ON "Halt"("releasedSeq");

-- CreateIndex
CREATE INDEX "Halt_runId_idx" ON "Halt"("runId");

-- CreateIndex
CREATE INDEX "ReceiptLine_instanceId_idx" ON "ReceiptLine"("instanceId");
