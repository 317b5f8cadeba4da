-- CreateTable
CREATE TABLE "Backtest" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "seq" INTEGER NOT NULL,
    "agent" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "startedAt" INTEGER NOT NULL,
    "aliveAt" INTEGER NOT NULL,
    "steps" INTEGER NOT NULL,
    "totalSteps" INTEGER NOT NULL,
    "report" TEXT,
    "failure" TEXT
);
