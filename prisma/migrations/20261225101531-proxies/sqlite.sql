-- CreateTable
CREATE TABLE "Upstream" (
    "protocol" TEXT NOT NULL PRIMARY KEY,
    "baseUrl" TEXT NOT NULL,
    "provider" TEXT NOT NULL,
    "sealedKey" TEXT,
    "updatedAt" INTEGER NOT NULL,
    "updatedBy" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Memo" (
    "key" TEXT NOT NULL PRIMARY KEY,
    "value" TEXT NOT NULL,
    "expiresAt" INTEGER NOT NULL
);

-- CreateIndex
CREATE INDEX "Memo_expiresAt_idx" ON "Memo"("expiresAt");
