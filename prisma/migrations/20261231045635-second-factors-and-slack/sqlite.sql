-- CreateTable
CREATE TABLE "SecondFactor" (
    "person" TEXT NOT NULL PRIMARY KEY,
    "sealed" TEXT NOT NULL,
    "usedPeriod" INTEGER NOT NULL,
    "recoveryHashes" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "SlackLink" (
    "person" TEXT NOT NULL PRIMARY KEY,
    "account" TEXT,
    "userName" TEXT,
    "codeHash" TEXT,
    "codeExpiresAt" INTEGER
);

-- CreateTable
CREATE TABLE "SlackChannel" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "tags" TEXT NOT NULL,
    "holds" BOOLEAN NOT NULL,
    "flagChecks" TEXT NOT NULL,
    "lastError" TEXT
);

-- CreateTable
CREATE TABLE "SlackMessage" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "kind" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "channel" TEXT NOT NULL,
    "fallback" TEXT,
    "at" INTEGER NOT NULL,
    "ts" TEXT,
    "digest" TEXT,
    "dueAt" INTEGER NOT NULL
);

-- CreateIndex
CREATE UNIQUE INDEX "SlackLink_account_key" ON "SlackLink"("account");

-- CreateIndex
CREATE INDEX "SlackMessage_channel_kind_idx" ON "SlackMessage"("channel", "kind");
