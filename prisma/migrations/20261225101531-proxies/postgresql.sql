-- CreateTable
CREATE TABLE "Upstream" (
    "protocol" TEXT NOT NULL,
    "baseUrl" TEXT NOT NULL,
    "provider" TEXT NOT NULL,
    "sealedKey" TEXT,
    "updatedAt" BIGINT NOT NULL,
    "updatedBy" TEXT NOT NULL,

    CONSTRAINT "Upstream_pkey" PRIMARY KEY ("protocol")
);

-- CreateTable
CREATE TABLE "Memo" (
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "expiresAt" BIGINT NOT NULL,

    CONSTRAINT "Memo_pkey" PRIMARY KEY ("key")
);

-- CreateIndex
CREATE INDEX "Memo_expiresAt_idx" ON "Memo"("expiresAt");
