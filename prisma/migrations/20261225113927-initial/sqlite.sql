-- CreateTable
CREATE TABLE "LedgerHead" (
    "id" INTEGER NOT NULL PRIMARY KEY,
    "size" INTEGER NOT NULL,
    "root" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "Entry" (
    "seq" INTEGER NOT NULL PRIMARY KEY,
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
    "createdBy" TEXT NOT NULL,
    "createdAt" INTEGER NOT NULL,
    "expiresAt" INTEGER,
    "revokedAt" INTEGER,
    "lastUsedAt" INTEGER
);

-- CreateTable
CREATE TABLE "Alert" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "key" TEXT NOT NULL,
    "raisedSeq" INTEGER NOT NULL,
    "kind" TEXT NOT NULL,
    "severity" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "agents" TEXT,
    "count" INTEGER NOT NULL,
    "raisedAt" INTEGER NOT NULL,
    "resolvedAt" INTEGER,
    "resolvedBy" TEXT,
    "pending" BOOLEAN NOT NULL,
    "pageIds" TEXT
);

-- CreateTable
CREATE TABLE "Destination" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "type" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "host" TEXT NOT NULL,
    "tags" TEXT NOT NULL,
    "minSeverity" TEXT NOT NULL,
    "beatEveryMs" INTEGER,
    "nextBeatAt" INTEGER,
    "createdAt" INTEGER NOT NULL,
    "createdBy" TEXT NOT NULL,
    "failures" INTEGER NOT NULL,
    "lastError" TEXT,
    "deliveredAt" INTEGER
);

-- CreateTable
CREATE TABLE "Page" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "destinationId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "severity" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "latestSummary" TEXT NOT NULL,
    "lastAlertAt" INTEGER NOT NULL,
    "alerts" INTEGER NOT NULL,
    "openAlerts" INTEGER NOT NULL,
    "told" INTEGER NOT NULL,
    "toldAt" INTEGER NOT NULL,
    "repeats" BOOLEAN NOT NULL,
    "dueAt" INTEGER,
    "closedAt" INTEGER
);

-- CreateTable
CREATE TABLE "Delivery" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "position" INTEGER NOT NULL,
    "destinationId" TEXT NOT NULL,
    "destinationName" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "message" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "queuedAt" INTEGER NOT NULL,
    "attempts" INTEGER NOT NULL,
    "dueAt" INTEGER NOT NULL,
    "attemptedAt" INTEGER,
    "result" TEXT
);

-- CreateTable
CREATE TABLE "DrillSchedule" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "plan" TEXT NOT NULL,
    "firstAt" TEXT NOT NULL,
    "timeZone" TEXT NOT NULL,
    "every" TEXT NOT NULL,
    "reminders" TEXT NOT NULL,
    "createdAt" INTEGER NOT NULL,
    "createdBy" TEXT NOT NULL,
    "endedAt" INTEGER
);

-- CreateTable
CREATE TABLE "Drill" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "seq" INTEGER NOT NULL,
    "scheduleId" TEXT,
    "occurrence" INTEGER,
    "plan" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "cause" TEXT,
    "dueAt" INTEGER NOT NULL,
    "remindAt" INTEGER,
    "postponed" INTEGER NOT NULL,
    "pagedAt" INTEGER,
    "haltId" TEXT,
    "startedAt" INTEGER,
    "startedBy" TEXT,
    "endedAt" INTEGER,
    "instances" INTEGER,
    "stopped" INTEGER,
    "medianMs" INTEGER,
    "slowestMs" INTEGER,
    "signedOffAt" INTEGER,
    "signedOffBy" TEXT
);

-- CreateTable
CREATE TABLE "DrillEntry" (
    "drillId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,

    PRIMARY KEY ("drillId", "seq")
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
    "releaseReason" TEXT,
    "overdueAt" INTEGER
);

-- CreateTable
CREATE TABLE "Instance" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "agent" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "firstSeenAt" INTEGER NOT NULL,
    "lastSeenAt" INTEGER NOT NULL,
    "coreId" TEXT,
    "probedAt" INTEGER,
    "answeredAt" INTEGER
);

-- CreateTable
CREATE TABLE "StreamHolder" (
    "coreId" TEXT NOT NULL PRIMARY KEY,
    "seenAt" INTEGER NOT NULL
);

-- CreateTable
CREATE TABLE "Ancestry" (
    "ancestorId" INTEGER NOT NULL,
    "runId" INTEGER NOT NULL,
    "otherAgent" TEXT,

    PRIMARY KEY ("ancestorId", "runId")
);

-- CreateTable
CREATE TABLE "ReceiptLine" (
    "haltId" TEXT NOT NULL,
    "instanceId" TEXT NOT NULL,
    "joinedAt" INTEGER,
    "stoppingAt" INTEGER,
    "stoppedAt" INTEGER,
    "blockedAt" INTEGER,
    "finishing" TEXT,
    "retiredAt" INTEGER,
    "retiredBy" TEXT,

    PRIMARY KEY ("haltId", "instanceId")
);

-- CreateTable
CREATE TABLE "ReceiptPermit" (
    "haltId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "instanceId" TEXT NOT NULL,
    "runId" INTEGER NOT NULL,
    "step" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "interruptible" INTEGER NOT NULL,

    PRIMARY KEY ("haltId", "seq")
);

-- CreateTable
CREATE TABLE "LateAct" (
    "haltId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "instanceId" TEXT NOT NULL,
    "runId" INTEGER NOT NULL,
    "run" TEXT NOT NULL,
    "decision" TEXT,
    "tool" TEXT,
    "ok" INTEGER NOT NULL,

    PRIMARY KEY ("haltId", "seq")
);

-- CreateTable
CREATE TABLE "Gap" (
    "seq" INTEGER NOT NULL PRIMARY KEY,
    "agent" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "instance" TEXT NOT NULL,
    "startedAt" INTEGER NOT NULL,
    "durationMs" INTEGER NOT NULL,
    "steps" INTEGER NOT NULL,
    "toolCalls" INTEGER NOT NULL
);

-- CreateTable
CREATE TABLE "Provenance" (
    "seq" INTEGER NOT NULL PRIMARY KEY,
    "receiptSeq" INTEGER NOT NULL,
    "agent" TEXT NOT NULL,
    "runId" INTEGER NOT NULL,
    "peer" TEXT NOT NULL,
    "originSeq" INTEGER,
    "originRunId" INTEGER
);

-- CreateTable
CREATE TABLE "Point" (
    "agent" TEXT NOT NULL,
    "point" TEXT NOT NULL,
    "memory" TEXT NOT NULL,

    PRIMARY KEY ("agent", "point")
);

-- CreateTable
CREATE TABLE "Contest" (
    "id" INTEGER NOT NULL PRIMARY KEY,
    "agent" TEXT NOT NULL,
    "peer" TEXT NOT NULL,
    "point" TEXT NOT NULL,
    "tracks" TEXT NOT NULL,
    "indicators" INTEGER NOT NULL,
    "lastAt" INTEGER NOT NULL,
    "dismissedSeq" INTEGER,
    "unsigned" INTEGER NOT NULL,
    "signedSeq" INTEGER
);

-- CreateTable
CREATE TABLE "PeerAction" (
    "seq" INTEGER NOT NULL PRIMARY KEY,
    "agent" TEXT NOT NULL,
    "run" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "bodyDigest" TEXT NOT NULL,
    "contestId" INTEGER NOT NULL,
    "anticipates" TEXT NOT NULL,
    "madeAt" INTEGER NOT NULL,
    "decision" TEXT,
    "state" TEXT NOT NULL
);

-- CreateTable
CREATE TABLE "PreemptionReceipt" (
    "contestId" INTEGER NOT NULL,
    "seq" INTEGER NOT NULL,

    PRIMARY KEY ("contestId", "seq")
);

-- CreateTable
CREATE TABLE "ResourceMove" (
    "point" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "resource" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,

    PRIMARY KEY ("point", "agent")
);

-- CreateTable
CREATE TABLE "PeerVerification" (
    "agent" TEXT NOT NULL,
    "peer" TEXT NOT NULL,
    "finding" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "expiresAt" INTEGER NOT NULL,
    "reopenedSeq" INTEGER,

    PRIMARY KEY ("agent", "peer")
);

-- CreateTable
CREATE TABLE "Draw" (
    "seq" INTEGER NOT NULL PRIMARY KEY,
    "agent" TEXT NOT NULL,
    "run" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "point" TEXT NOT NULL,
    "outcome" TEXT NOT NULL,
    "seed" TEXT NOT NULL,
    "nextSeed" TEXT NOT NULL,
    "usedBy" TEXT,
    "revealedSeq" INTEGER
);

-- CreateTable
CREATE TABLE "Commitment" (
    "seq" INTEGER NOT NULL PRIMARY KEY,
    "agent" TEXT NOT NULL,
    "run" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "usedBy" TEXT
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

-- CreateTable
CREATE TABLE "Review" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "kind" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "lastAt" INTEGER NOT NULL,
    "count" INTEGER NOT NULL,
    "agent" TEXT NOT NULL,
    "runId" INTEGER,
    "run" TEXT,
    "step" TEXT,
    "tool" TEXT,
    "check" TEXT NOT NULL,
    "code" TEXT,
    "peer" TEXT,
    "flaggedBy" TEXT,
    "repeatKey" TEXT,
    "assignee" TEXT,
    "mutedUntil" INTEGER NOT NULL,
    "timeoutMs" INTEGER,
    "dueAt" INTEGER,
    "alerted" BOOLEAN NOT NULL DEFAULT false,
    "veto" BOOLEAN,
    "bypassCode" TEXT,
    "bypassSeenBy" TEXT,
    "closedSeq" INTEGER,
    "closedAt" INTEGER,
    "closedBy" TEXT,
    "usedSeq" INTEGER
);

-- CreateTable
CREATE TABLE "ReviewSubject" (
    "reviewId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "at" INTEGER NOT NULL,
    "runId" INTEGER,
    "step" TEXT,

    PRIMARY KEY ("reviewId", "seq")
);

-- CreateTable
CREATE TABLE "ReviewEvent" (
    "reviewId" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,

    PRIMARY KEY ("reviewId", "seq")
);

-- CreateTable
CREATE TABLE "ReviewSeat" (
    "reviewId" TEXT NOT NULL,
    "voter" TEXT NOT NULL,
    "vote" TEXT,
    "provider" TEXT,
    "votedAt" INTEGER,

    PRIMARY KEY ("reviewId", "voter"),
    CONSTRAINT "ReviewSeat_reviewId_fkey" FOREIGN KEY ("reviewId") REFERENCES "Review" ("id") ON DELETE RESTRICT ON UPDATE CASCADE
);

-- CreateTable
CREATE TABLE "ReviewMute" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "check" TEXT NOT NULL,
    "agent" TEXT,
    "code" TEXT,
    "until" INTEGER NOT NULL,
    "actor" TEXT NOT NULL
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
    "id" INTEGER NOT NULL PRIMARY KEY,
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
    "seq" INTEGER NOT NULL PRIMARY KEY,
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

-- CreateIndex
CREATE INDEX "Entry_runId_seq_idx" ON "Entry"("runId", "seq");

-- CreateIndex
CREATE INDEX "Entry_notable_idx" ON "Entry"("seq") WHERE (outcome IS NULL OR outcome <> 'proceed');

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
CREATE INDEX "Alert_key_resolvedAt_idx" ON "Alert"("key", "resolvedAt");

-- CreateIndex
CREATE INDEX "Alert_pending_raisedSeq_idx" ON "Alert"("pending", "raisedSeq");

-- CreateIndex
CREATE INDEX "Alert_resolvedAt_raisedSeq_idx" ON "Alert"("resolvedAt", "raisedSeq");

-- CreateIndex
CREATE INDEX "Alert_raisedSeq_id_idx" ON "Alert"("raisedSeq", "id");

-- CreateIndex
CREATE UNIQUE INDEX "Destination_name_key" ON "Destination"("name");

-- CreateIndex
CREATE INDEX "Page_destinationId_kind_lastAlertAt_idx" ON "Page"("destinationId", "kind", "lastAlertAt");

-- CreateIndex
CREATE INDEX "Page_dueAt_idx" ON "Page"("dueAt");

-- CreateIndex
CREATE UNIQUE INDEX "Delivery_position_key" ON "Delivery"("position");

-- CreateIndex
CREATE INDEX "Delivery_state_destinationId_kind_position_idx" ON "Delivery"("state", "destinationId", "kind", "position");

-- CreateIndex
CREATE UNIQUE INDEX "Drill_seq_key" ON "Drill"("seq");

-- CreateIndex
CREATE INDEX "Drill_state_endedAt_idx" ON "Drill"("state", "endedAt");

-- CreateIndex
CREATE UNIQUE INDEX "Drill_scheduleId_occurrence_key" ON "Drill"("scheduleId", "occurrence");

-- CreateIndex
CREATE UNIQUE INDEX "Halt_seq_key" ON "Halt"("seq");

-- CreateIndex
CREATE INDEX "Halt_releasedAt_idx" ON "Halt"("releasedAt");

-- CreateIndex
CREATE INDEX "Instance_agent_idx" ON "Instance"("agent");

-- CreateIndex
CREATE INDEX "Ancestry_otherAgent_runId_idx" ON "Ancestry"("otherAgent", "runId");

-- CreateIndex
CREATE UNIQUE INDEX "Gap_agent_id_key" ON "Gap"("agent", "id");

-- CreateIndex
CREATE INDEX "Provenance_originRunId_originSeq_idx" ON "Provenance"("originRunId", "originSeq");

-- CreateIndex
CREATE INDEX "Provenance_agent_peer_seq_idx" ON "Provenance"("agent", "peer", "seq");

-- CreateIndex
CREATE UNIQUE INDEX "Contest_agent_point_peer_key" ON "Contest"("agent", "point", "peer");

-- CreateIndex
CREATE INDEX "PeerAction_contestId_run_state_decision_idx" ON "PeerAction"("contestId", "run", "state", "decision");

-- CreateIndex
CREATE INDEX "PeerAction_contestId_state_decision_seq_idx" ON "PeerAction"("contestId", "state", "decision", "seq");

-- CreateIndex
CREATE UNIQUE INDEX "PeerAction_agent_run_id_key" ON "PeerAction"("agent", "run", "id");

-- CreateIndex
CREATE INDEX "Draw_agent_point_seq_idx" ON "Draw"("agent", "point", "seq");

-- CreateIndex
CREATE INDEX "Draw_agent_run_point_usedBy_idx" ON "Draw"("agent", "run", "point", "usedBy");

-- CreateIndex
CREATE UNIQUE INDEX "Draw_agent_run_id_key" ON "Draw"("agent", "run", "id");

-- CreateIndex
CREATE INDEX "Commitment_agent_run_seq_idx" ON "Commitment"("agent", "run", "seq");

-- CreateIndex
CREATE UNIQUE INDEX "Commitment_agent_run_id_key" ON "Commitment"("agent", "run", "id");

-- CreateIndex
CREATE INDEX "Memo_expiresAt_idx" ON "Memo"("expiresAt");

-- CreateIndex
CREATE UNIQUE INDEX "Review_repeatKey_key" ON "Review"("repeatKey");

-- CreateIndex
CREATE INDEX "Review_state_seq_id_idx" ON "Review"("state", "seq", "id");

-- CreateIndex
CREATE INDEX "Review_kind_state_mutedUntil_idx" ON "Review"("kind", "state", "mutedUntil");

-- CreateIndex
CREATE INDEX "Review_dueAt_idx" ON "Review"("dueAt");

-- CreateIndex
CREATE INDEX "Review_closedSeq_id_idx" ON "Review"("closedSeq", "id");

-- CreateIndex
CREATE INDEX "Review_runId_idx" ON "Review"("runId");

-- CreateIndex
CREATE INDEX "Review_bypassCode_idx" ON "Review"("bypassCode");

-- CreateIndex
CREATE INDEX "ReviewSubject_runId_seq_idx" ON "ReviewSubject"("runId", "seq");

-- CreateIndex
CREATE INDEX "Run_agent_id_idx" ON "Run"("agent", "id");

-- CreateIndex
CREATE INDEX "Run_parentId_idx" ON "Run"("parentId") WHERE ("parentId" IS NOT NULL);

-- CreateIndex
CREATE INDEX "Run_haltSeq_idx" ON "Run"("haltSeq") WHERE ("haltSeq" IS NOT NULL);

-- CreateIndex
CREATE UNIQUE INDEX "Run_name_agent_key" ON "Run"("name", "agent");

-- CreateIndex
CREATE INDEX "Finding_check_agent_seq_idx" ON "Finding"("check", "agent", "seq");
