-- AlterTable
ALTER TABLE "Person" ADD COLUMN "retiredAt" INTEGER;

-- AlterTable
ALTER TABLE "Agent" ADD COLUMN "retiredAt" INTEGER;

-- AlterTable
ALTER TABLE "Destination" ADD COLUMN "format" TEXT;
ALTER TABLE "Destination" ADD COLUMN "sendAt" INTEGER;
ALTER TABLE "Destination" ADD COLUMN "sentUpTo" INTEGER;
ALTER TABLE "Destination" ADD COLUMN "withContent" BOOLEAN;

-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_PolicyVersion" (
    "agent" TEXT NOT NULL,
    "tag" TEXT NOT NULL DEFAULT '',
    "version" INTEGER NOT NULL,
    "document" TEXT NOT NULL,
    "team" TEXT,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "actor" TEXT NOT NULL,

    PRIMARY KEY ("agent", "tag", "version")
);
INSERT INTO "new_PolicyVersion" ("actor", "agent", "at", "document", "seq", "version") SELECT "actor", "agent", "at", "document", "seq", "version" FROM "PolicyVersion";
DROP TABLE "PolicyVersion";
ALTER TABLE "new_PolicyVersion" RENAME TO "PolicyVersion";
CREATE TABLE "new_Backtest" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "seq" INTEGER NOT NULL,
    "agent" TEXT NOT NULL,
    "tag" TEXT NOT NULL DEFAULT '',
    "actor" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "startedAt" INTEGER NOT NULL,
    "aliveAt" INTEGER NOT NULL,
    "steps" INTEGER NOT NULL,
    "totalSteps" INTEGER NOT NULL,
    "report" TEXT,
    "failure" TEXT
);
INSERT INTO "new_Backtest" ("actor", "agent", "aliveAt", "failure", "id", "report", "seq", "startedAt", "state", "steps", "totalSteps") SELECT "actor", "agent", "aliveAt", "failure", "id", "report", "seq", "startedAt", "state", "steps", "totalSteps" FROM "Backtest";
DROP TABLE "Backtest";
ALTER TABLE "new_Backtest" RENAME TO "Backtest";
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;
