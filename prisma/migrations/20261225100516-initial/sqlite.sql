-- CreateTable
CREATE TABLE "LedgerHead" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "size" INTEGER NOT NULL,
    "root" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Entry" (
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "leaf" TEXT NOT NULL,
    "hashes" TEXT NOT NULL,
    "at" INTEGER NOT NULL,
    "kind" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "agent" TEXT,
    "runId" INTEGER,
    "stage" TEXT,
    "outcome" TEXT,
    "reason" TEXT,
    "bodyDigest" TEXT,
    "notes" TEXT,
    "salt" TEXT,
    "content" TEXT
);

-- CreateTable
CREATE TABLE "Setting" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "value" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Person" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "email" TEXT,
    "emailVerified" BOOLEAN NOT NULL DEFAULT false,
    "image" TEXT,
    "role" TEXT NOT NULL,
    "disabledAt" INTEGER,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "Session" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "token" TEXT NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    "ipAddress" TEXT,
    "userAgent" TEXT,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL,
    "userId" TEXT NOT NULL,
    CONSTRAINT "Session_userId_fkey" FOREIGN KEY ("userId") REFERENCES "Person" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Account" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "accountId" TEXT NOT NULL,
    "providerId" TEXT NOT NULL,
    "password" TEXT,
    "accessToken" TEXT,
    "refreshToken" TEXT,
    "idToken" TEXT,
    "accessTokenExpiresAt" DATETIME,
    "refreshTokenExpiresAt" DATETIME,
    "scope" TEXT,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL,
    "userId" TEXT NOT NULL,
    CONSTRAINT "Account_userId_fkey" FOREIGN KEY ("userId") REFERENCES "Person" ("id") ON DELETE CASCADE ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "Verification" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "identifier" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "expiresAt" DATETIME NOT NULL,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL
);

-- CreateTable
CREATE TABLE "Invitation" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hash" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "invitedBy" TEXT,
    "note" TEXT,
    "createdAt" INTEGER NOT NULL,
    "expiresAt" INTEGER NOT NULL,
    "acceptedBy" TEXT,
    "revokedAt" INTEGER
);

-- CreateTable
CREATE TABLE "Agent" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "tags" TEXT NOT NULL,
    "createdAt" INTEGER NOT NULL,
    "createdBy" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Credential" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hash" TEXT NOT NULL,
    "hint" TEXT NOT NULL,
    "owner" TEXT NOT NULL,
    "role" TEXT,
    "label" TEXT,
    "createdAt" INTEGER NOT NULL,
    "expiresAt" INTEGER,
    "revokedAt" INTEGER,
    "lastUsedAt" INTEGER
);

-- CreateTable
CREATE TABLE "Alert" (
    "key" TEXT NOT NULL,
    "raisedSeq" INTEGER NOT NULL,
    "kind" TEXT NOT NULL,
    "severity" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "agent" TEXT,
    "count" INTEGER NOT NULL,
    "raisedAt" INTEGER NOT NULL,
    "resolvedAt" INTEGER,

    PRIMARY KEY ("key", "raisedSeq")
);

-- CreateTable
CREATE TABLE "Halt" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "actor" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "scope" TEXT NOT NULL,
    "runId" INTEGER,
    "drillId" TEXT,
    "releasedAgents" TEXT NOT NULL,
    "releasedAt" INTEGER,
    "releasedSeq" INTEGER,
    "releasedBy" TEXT,
    "releaseReason" TEXT
);

-- CreateTable
CREATE TABLE "PolicyVersion" (
    "agent" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "document" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "actor" TEXT NOT NULL,

    PRIMARY KEY ("agent", "version")
);

-- CreateTable
CREATE TABLE "Review" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "kind" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "agent" TEXT NOT NULL,
    "runId" INTEGER NOT NULL,
    "step" TEXT NOT NULL,
    "check" TEXT NOT NULL,
    "expiresAt" INTEGER,
    "decidedAt" INTEGER,
    "decidedBy" TEXT
);

-- CreateTable
CREATE TABLE "Rollup" (
    "metric" TEXT NOT NULL,
    "grainMs" INTEGER NOT NULL,
    "bucketAt" INTEGER NOT NULL,
    "agent" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "count" INTEGER NOT NULL,
    "sum" REAL NOT NULL,
    "max" REAL NOT NULL,

    PRIMARY KEY ("metric", "grainMs", "bucketAt", "agent", "key")
);

-- CreateTable
CREATE TABLE "Run" (
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "agent" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "parentId" INTEGER,
    "startedAt" INTEGER NOT NULL,
    "lastAt" INTEGER NOT NULL,
    "lastSeq" INTEGER NOT NULL,
    "steps" INTEGER NOT NULL,
    "cycles" INTEGER NOT NULL,
    "extraCycles" INTEGER NOT NULL,
    "outcome" TEXT NOT NULL,
    "haltReason" TEXT,
    "haltSeq" INTEGER,
    "reopenedSeq" INTEGER,
    "heldBy" TEXT,
    "spentTokens" INTEGER NOT NULL,
    "spentMicroUsd" INTEGER NOT NULL,
    "reservedTokens" INTEGER NOT NULL,
    "reservedMicroUsd" INTEGER NOT NULL,
    "toolCalls" INTEGER NOT NULL
);

-- CreateTable
CREATE TABLE "Permit" (
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "at" INTEGER NOT NULL,
    "runId" INTEGER NOT NULL,
    "agent" TEXT NOT NULL,
    "instance" TEXT,
    "step" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "tokens" INTEGER NOT NULL,
    "microUsd" INTEGER NOT NULL,
    "lapsesAt" INTEGER
);

-- CreateTable
CREATE TABLE "Finding" (
    "seq" INTEGER NOT NULL,
    "position" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "agent" TEXT NOT NULL,
    "runId" INTEGER,
    "check" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "wouldHave" TEXT,

    PRIMARY KEY ("seq", "position")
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
