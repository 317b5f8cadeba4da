-- CreateTable
CREATE TABLE "SecondFactor" (
    "person" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "usedPeriod" BIGINT NOT NULL,
    "recoveryHashes" TEXT NOT NULL,

    CONSTRAINT "SecondFactor_pkey" PRIMARY KEY ("person")
);

-- CreateTable
CREATE TABLE "SlackLink" (
    "person" TEXT NOT NULL,
    "account" TEXT,
    "userName" TEXT,
    "codeHash" TEXT,
    "codeExpiresAt" BIGINT,

    CONSTRAINT "SlackLink_pkey" PRIMARY KEY ("person")
);

-- CreateTable
CREATE TABLE "SlackChannel" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "tags" TEXT NOT NULL,
    "holds" BOOLEAN NOT NULL,
    "flagChecks" TEXT NOT NULL,
    "lastError" TEXT,

    CONSTRAINT "SlackChannel_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "SlackMessage" (
    "id" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "channel" TEXT NOT NULL,
    "fallback" TEXT,
    "at" BIGINT NOT NULL,
    "ts" TEXT,
    "digest" TEXT,
    "dueAt" BIGINT NOT NULL,

    CONSTRAINT "SlackMessage_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE UNIQUE INDEX "SlackLink_account_key" ON "SlackLink"("account");

-- CreateIndex
CREATE INDEX "SlackMessage_channel_kind_idx" ON "SlackMessage"("channel", "kind");
