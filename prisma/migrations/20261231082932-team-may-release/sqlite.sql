-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Halt" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "actor" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "runId" INTEGER,
    "drillId" TEXT,
    "teamMayRelease" BOOLEAN NOT NULL DEFAULT false,
    "taggedAgents" TEXT NOT NULL DEFAULT '[]',
    "releasedAgents" TEXT NOT NULL,
    "releasedAt" INTEGER,
    "releasedSeq" INTEGER,
    "releasedBy" TEXT,
    "releaseReason" TEXT,
    "overdueAt" INTEGER,
    "widenedSeq" INTEGER
);
INSERT INTO "new_Halt" ("actor", "at", "drillId", "id", "overdueAt", "reason", "releaseReason", "releasedAgents", "releasedAt", "releasedBy", "releasedSeq", "runId", "scope", "seq", "taggedAgents", "widenedSeq") SELECT "actor", "at", "drillId", "id", "overdueAt", "reason", "releaseReason", "releasedAgents", "releasedAt", "releasedBy", "releasedSeq", "runId", "scope", "seq", "taggedAgents", "widenedSeq" FROM "Halt";
DROP TABLE "Halt";
ALTER TABLE "new_Halt" RENAME TO "Halt";
CREATE UNIQUE INDEX "Halt_seq_key" ON "Halt"("seq");
CREATE INDEX "Halt_releasedAt_idx" ON "Halt"("releasedAt");
CREATE INDEX "Halt_releasedSeq_idx" ON "Halt"("releasedSeq");
CREATE INDEX "Halt_runId_idx" ON "Halt"("runId");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;
