-- CreateTable
CREATE TABLE "DailyUsage" (
    "agent" TEXT NOT NULL,
    "day" BIGINT NOT NULL,
    "tokens" DOUBLE PRECISION NOT NULL,
    "microUsd" DOUBLE PRECISION NOT NULL,
    "toolCalls" BIGINT NOT NULL,

    CONSTRAINT "DailyUsage_pkey" PRIMARY KEY ("agent","day")
);

-- CreateTable
CREATE TABLE "RatedPermit" (
    "agent" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "tool" TEXT NOT NULL,

    CONSTRAINT "RatedPermit_pkey" PRIMARY KEY ("agent","seq")
);
