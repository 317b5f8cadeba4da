-- CreateTable
CREATE TABLE "Backtest" (
    "id" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "startedAt" BIGINT NOT NULL,
    "aliveAt" BIGINT NOT NULL,
    "steps" BIGINT NOT NULL,
    "totalSteps" BIGINT NOT NULL,
    "report" TEXT,
    "failure" TEXT,

    CONSTRAINT "Backtest_pkey" PRIMARY KEY ("id")
);
