-- CreateTable
CREATE TABLE "LedgerHead" (
    "id" BIGINT NOT NULL,
    "size" BIGINT NOT NULL,
    "root" TEXT NOT NULL,

    CONSTRAINT "LedgerHead_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Entry" (
    "seq" BIGINT NOT NULL,
    "leaf" TEXT NOT NULL,
    "hashes" TEXT NOT NULL,
    "at" BIGINT NOT NULL,
    "kind" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "agent" TEXT,
    "runId" BIGINT,
    "stage" TEXT,
    "outcome" TEXT,
    "reason" TEXT,
    "bodyDigest" TEXT,
    "notes" TEXT,
    "salt" TEXT,
    "content" TEXT,

    CONSTRAINT "Entry_pkey" PRIMARY KEY ("seq")
);

-- CreateTable
CREATE TABLE "Setting" (
    "name" TEXT NOT NULL,
    "value" TEXT NOT NULL,

    CONSTRAINT "Setting_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Person" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "email" TEXT,
    "emailVerified" BOOLEAN NOT NULL DEFAULT false,
    "image" TEXT,
    "role" TEXT NOT NULL,
    "disabledAt" BIGINT,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Person_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Session" (
    "id" TEXT NOT NULL,
    "token" TEXT NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,
    "ipAddress" TEXT,
    "userAgent" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,
    "userId" TEXT NOT NULL,

    CONSTRAINT "Session_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Account" (
    "id" TEXT NOT NULL,
    "accountId" TEXT NOT NULL,
    "providerId" TEXT NOT NULL,
    "password" TEXT,
    "accessToken" TEXT,
    "refreshToken" TEXT,
    "idToken" TEXT,
    "accessTokenExpiresAt" TIMESTAMP(3),
    "refreshTokenExpiresAt" TIMESTAMP(3),
    "scope" TEXT,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,
    "userId" TEXT NOT NULL,

    CONSTRAINT "Account_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Verification" (
    "id" TEXT NOT NULL,
    "identifier" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "expiresAt" TIMESTAMP(3) NOT NULL,
    "createdAt" TIMESTAMP(3) NOT NULL,
    "updatedAt" TIMESTAMP(3) NOT NULL,

    CONSTRAINT "Verification_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Invitation" (
    "id" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "invitedBy" TEXT,
    "note" TEXT,
    "createdAt" BIGINT NOT NULL,
    "expiresAt" BIGINT NOT NULL,
    "acceptedBy" TEXT,
    "revokedAt" BIGINT,

    CONSTRAINT "Invitation_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Agent" (
    "name" TEXT NOT NULL,
    "tags" TEXT NOT NULL,
    "createdAt" BIGINT NOT NULL,
    "createdBy" TEXT NOT NULL,

    CONSTRAINT "Agent_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Credential" (
    "id" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "hint" TEXT NOT NULL,
    "owner" TEXT NOT NULL,
    "role" TEXT,
    "label" TEXT,
    "createdAt" BIGINT NOT NULL,
    "expiresAt" BIGINT,
    "revokedAt" BIGINT,
    "lastUsedAt" BIGINT,

    CONSTRAINT "Credential_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Alert" (
    "key" TEXT NOT NULL,
    "raisedSeq" BIGINT NOT NULL,
    "kind" TEXT NOT NULL,
    "severity" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "agent" TEXT,
    "count" BIGINT NOT NULL,
    "raisedAt" BIGINT NOT NULL,
    "resolvedAt" BIGINT,

    CONSTRAINT "Alert_pkey" PRIMARY KEY ("key","raisedSeq")
);

-- CreateTable
CREATE TABLE "Halt" (
    "id" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "actor" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "runId" BIGINT,
    "drillId" TEXT,
    "releasedAgents" TEXT NOT NULL,
    "releasedAt" BIGINT,
    "releasedSeq" BIGINT,
    "releasedBy" TEXT,
    "releaseReason" TEXT,

    CONSTRAINT "Halt_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "PolicyVersion" (
    "agent" TEXT NOT NULL,
    "version" BIGINT NOT NULL,
    "document" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "actor" TEXT NOT NULL,

    CONSTRAINT "PolicyVersion_pkey" PRIMARY KEY ("agent","version")
);

-- CreateTable
CREATE TABLE "Review" (
    "id" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "runId" BIGINT NOT NULL,
    "step" TEXT NOT NULL,
    "check" TEXT NOT NULL,
    "expiresAt" BIGINT,
    "decidedAt" BIGINT,
    "decidedBy" TEXT,

    CONSTRAINT "Review_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Rollup" (
    "metric" TEXT NOT NULL,
    "grainMs" BIGINT NOT NULL,
    "bucketAt" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "count" BIGINT NOT NULL,
    "sum" DOUBLE PRECISION NOT NULL,
    "max" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Rollup_pkey" PRIMARY KEY ("metric","grainMs","bucketAt","agent","key")
);

-- CreateTable
CREATE TABLE "Run" (
    "id" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "parentId" BIGINT,
    "startedAt" BIGINT NOT NULL,
    "lastAt" BIGINT NOT NULL,
    "lastSeq" BIGINT NOT NULL,
    "steps" BIGINT NOT NULL,
    "cycles" BIGINT NOT NULL,
    "extraCycles" BIGINT NOT NULL,
    "outcome" TEXT NOT NULL,
    "haltReason" TEXT,
    "haltSeq" BIGINT,
    "reopenedSeq" BIGINT,
    "heldBy" TEXT,
    "spentTokens" BIGINT NOT NULL,
    "spentMicroUsd" BIGINT NOT NULL,
    "reservedTokens" BIGINT NOT NULL,
    "reservedMicroUsd" BIGINT NOT NULL,
    "toolCalls" BIGINT NOT NULL,

    CONSTRAINT "Run_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Permit" (
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "runId" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "instance" TEXT,
    "step" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "tokens" BIGINT NOT NULL,
    "microUsd" BIGINT NOT NULL,
    "lapsesAt" BIGINT,

    CONSTRAINT "Permit_pkey" PRIMARY KEY ("seq")
);

-- CreateTable
CREATE TABLE "Finding" (
    "seq" BIGINT NOT NULL,
    "position" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "runId" BIGINT,
    "check" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "wouldHave" TEXT,

    CONSTRAINT "Finding_pkey" PRIMARY KEY ("seq","position")
);

-- CreateIndex
CREATE INDEX "Entry_runId_seq_idx" ON "Entry"("runId", "seq");

-- CreateIndex
CREATE UNIQUE INDEX "Person_name_key" ON "Person"("name");

-- CreateIndex
CREATE UNIQUE INDEX "Person_email_key" ON "Person"("email");

-- CreateIndex
CREATE UNIQUE INDEX "Session_token_key" ON "Session"("token");

-- CreateIndex
CREATE INDEX "Session_userId_idx" ON "Session"("userId");

-- CreateIndex
CREATE INDEX "Account_userId_idx" ON "Account"("userId");

-- CreateIndex
CREATE UNIQUE INDEX "Invitation_hash_key" ON "Invitation"("hash");

-- CreateIndex
CREATE UNIQUE INDEX "Credential_hash_key" ON "Credential"("hash");

-- CreateIndex
CREATE INDEX "Credential_owner_idx" ON "Credential"("owner");

-- CreateIndex
CREATE UNIQUE INDEX "Halt_seq_key" ON "Halt"("seq");

-- CreateIndex
CREATE INDEX "Halt_releasedAt_idx" ON "Halt"("releasedAt");

-- CreateIndex
CREATE INDEX "Review_state_seq_idx" ON "Review"("state", "seq");

-- CreateIndex
CREATE INDEX "Run_agent_id_idx" ON "Run"("agent", "id");

-- CreateIndex
CREATE UNIQUE INDEX "Run_agent_name_key" ON "Run"("agent", "name");

-- CreateIndex
CREATE INDEX "Finding_check_agent_seq_idx" ON "Finding"("check", "agent", "seq");

-- AddForeignKey
ALTER TABLE "Session" ADD CONSTRAINT "Session_userId_fkey" FOREIGN KEY ("userId") REFERENCES "Person"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Account" ADD CONSTRAINT "Account_userId_fkey" FOREIGN KEY ("userId") REFERENCES "Person"("id") ON DELETE CASCADE ON UPDATE CASCADE;
