-- CreateTable
CREATE TABLE "DailyUsage" (
    "agent" TEXT NOT NULL,
    "day" INTEGER NOT NULL,
    "tokens" REAL NOT NULL,
    "microUsd" REAL NOT NULL,
    "toolCalls" INTEGER NOT NULL,

    PRIMARY KEY ("agent", "day")
);

-- CreateTable
CREATE TABLE "RatedPermit" (
    "agent" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "tool" TEXT NOT NULL,

    PRIMARY KEY ("agent", "seq")
);
