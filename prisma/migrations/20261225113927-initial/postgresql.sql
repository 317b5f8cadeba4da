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
    "createdBy" TEXT NOT NULL,
    "createdAt" BIGINT NOT NULL,
    "expiresAt" BIGINT,
    "revokedAt" BIGINT,
    "lastUsedAt" BIGINT,

    CONSTRAINT "Credential_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Alert" (
    "id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "raisedSeq" BIGINT NOT NULL,
    "kind" TEXT NOT NULL,
    "severity" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "agents" TEXT,
    "count" BIGINT NOT NULL,
    "raisedAt" BIGINT NOT NULL,
    "resolvedAt" BIGINT,
    "resolvedBy" TEXT,
    "pending" BOOLEAN NOT NULL,
    "pageIds" TEXT,

    CONSTRAINT "Alert_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Destination" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "type" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "host" TEXT NOT NULL,
    "tags" TEXT NOT NULL,
    "minSeverity" TEXT NOT NULL,
    "beatEveryMs" BIGINT,
    "nextBeatAt" BIGINT,
    "createdAt" BIGINT NOT NULL,
    "createdBy" TEXT NOT NULL,
    "failures" BIGINT NOT NULL,
    "lastError" TEXT,
    "deliveredAt" BIGINT,

    CONSTRAINT "Destination_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Page" (
    "id" TEXT NOT NULL,
    "destinationId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "severity" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "latestSummary" TEXT NOT NULL,
    "lastAlertAt" BIGINT NOT NULL,
    "alerts" BIGINT NOT NULL,
    "openAlerts" BIGINT NOT NULL,
    "told" BIGINT NOT NULL,
    "toldAt" BIGINT NOT NULL,
    "repeats" BOOLEAN NOT NULL,
    "dueAt" BIGINT,
    "closedAt" BIGINT,

    CONSTRAINT "Page_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Delivery" (
    "id" TEXT NOT NULL,
    "position" BIGINT NOT NULL,
    "destinationId" TEXT NOT NULL,
    "destinationName" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "message" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "queuedAt" BIGINT NOT NULL,
    "attempts" BIGINT NOT NULL,
    "dueAt" BIGINT NOT NULL,
    "attemptedAt" BIGINT,
    "result" TEXT,

    CONSTRAINT "Delivery_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "DrillSchedule" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "plan" TEXT NOT NULL,
    "firstAt" TEXT NOT NULL,
    "timeZone" TEXT NOT NULL,
    "every" TEXT NOT NULL,
    "reminders" TEXT NOT NULL,
    "createdAt" BIGINT NOT NULL,
    "createdBy" TEXT NOT NULL,
    "endedAt" BIGINT,

    CONSTRAINT "DrillSchedule_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Drill" (
    "id" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "scheduleId" TEXT,
    "occurrence" BIGINT,
    "plan" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "cause" TEXT,
    "dueAt" BIGINT NOT NULL,
    "remindAt" BIGINT,
    "postponed" BIGINT NOT NULL,
    "pagedAt" BIGINT,
    "haltId" TEXT,
    "startedAt" BIGINT,
    "startedBy" TEXT,
    "endedAt" BIGINT,
    "instances" BIGINT,
    "stopped" BIGINT,
    "medianMs" BIGINT,
    "slowestMs" BIGINT,
    "signedOffAt" BIGINT,
    "signedOffBy" TEXT,

    CONSTRAINT "Drill_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "DrillEntry" (
    "drillId" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,

    CONSTRAINT "DrillEntry_pkey" PRIMARY KEY ("drillId","seq")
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
    "overdueAt" BIGINT,

    CONSTRAINT "Halt_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Instance" (
    "id" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "firstSeenAt" BIGINT NOT NULL,
    "lastSeenAt" BIGINT NOT NULL,
    "coreId" TEXT,
    "probedAt" BIGINT,
    "answeredAt" BIGINT,

    CONSTRAINT "Instance_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "StreamHolder" (
    "coreId" TEXT NOT NULL,
    "seenAt" BIGINT NOT NULL,

    CONSTRAINT "StreamHolder_pkey" PRIMARY KEY ("coreId")
);

-- CreateTable
CREATE TABLE "Ancestry" (
    "ancestorId" BIGINT NOT NULL,
    "runId" BIGINT NOT NULL,
    "otherAgent" TEXT,

    CONSTRAINT "Ancestry_pkey" PRIMARY KEY ("ancestorId","runId")
);

-- CreateTable
CREATE TABLE "ReceiptLine" (
    "haltId" TEXT NOT NULL,
    "instanceId" TEXT NOT NULL,
    "joinedAt" BIGINT,
    "stoppingAt" BIGINT,
    "stoppedAt" BIGINT,
    "blockedAt" BIGINT,
    "finishing" TEXT,
    "retiredAt" BIGINT,
    "retiredBy" TEXT,

    CONSTRAINT "ReceiptLine_pkey" PRIMARY KEY ("haltId","instanceId")
);

-- CreateTable
CREATE TABLE "ReceiptPermit" (
    "haltId" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "instanceId" TEXT NOT NULL,
    "runId" BIGINT NOT NULL,
    "step" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "interruptible" BIGINT NOT NULL,

    CONSTRAINT "ReceiptPermit_pkey" PRIMARY KEY ("haltId","seq")
);

-- CreateTable
CREATE TABLE "LateAct" (
    "haltId" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "instanceId" TEXT NOT NULL,
    "runId" BIGINT NOT NULL,
    "run" TEXT NOT NULL,
    "decision" TEXT,
    "tool" TEXT,
    "ok" BIGINT NOT NULL,

    CONSTRAINT "LateAct_pkey" PRIMARY KEY ("haltId","seq")
);

-- CreateTable
CREATE TABLE "Gap" (
    "seq" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "instance" TEXT NOT NULL,
    "startedAt" BIGINT NOT NULL,
    "durationMs" BIGINT NOT NULL,
    "steps" BIGINT NOT NULL,
    "toolCalls" BIGINT NOT NULL,

    CONSTRAINT "Gap_pkey" PRIMARY KEY ("seq")
);

-- CreateTable
CREATE TABLE "Provenance" (
    "seq" BIGINT NOT NULL,
    "receiptSeq" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "runId" BIGINT NOT NULL,
    "peer" TEXT NOT NULL,
    "originSeq" BIGINT,
    "originRunId" BIGINT,

    CONSTRAINT "Provenance_pkey" PRIMARY KEY ("seq")
);

-- CreateTable
CREATE TABLE "Point" (
    "agent" TEXT NOT NULL,
    "point" TEXT NOT NULL,
    "memory" TEXT NOT NULL,

    CONSTRAINT "Point_pkey" PRIMARY KEY ("agent","point")
);

-- CreateTable
CREATE TABLE "Contest" (
    "id" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "peer" TEXT NOT NULL,
    "point" TEXT NOT NULL,
    "tracks" TEXT NOT NULL,
    "indicators" BIGINT NOT NULL,
    "lastAt" BIGINT NOT NULL,
    "dismissedSeq" BIGINT,
    "unsigned" BIGINT NOT NULL,
    "signedSeq" BIGINT,

    CONSTRAINT "Contest_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "PeerAction" (
    "seq" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "run" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "bodyDigest" TEXT NOT NULL,
    "contestId" BIGINT NOT NULL,
    "anticipates" TEXT NOT NULL,
    "madeAt" BIGINT NOT NULL,
    "decision" TEXT,
    "state" TEXT NOT NULL,

    CONSTRAINT "PeerAction_pkey" PRIMARY KEY ("seq")
);

-- CreateTable
CREATE TABLE "PreemptionReceipt" (
    "contestId" BIGINT NOT NULL,
    "seq" BIGINT NOT NULL,

    CONSTRAINT "PreemptionReceipt_pkey" PRIMARY KEY ("contestId","seq")
);

-- CreateTable
CREATE TABLE "ResourceMove" (
    "point" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "resource" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,

    CONSTRAINT "ResourceMove_pkey" PRIMARY KEY ("point","agent")
);

-- CreateTable
CREATE TABLE "PeerVerification" (
    "agent" TEXT NOT NULL,
    "peer" TEXT NOT NULL,
    "finding" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "expiresAt" BIGINT NOT NULL,
    "reopenedSeq" BIGINT,

    CONSTRAINT "PeerVerification_pkey" PRIMARY KEY ("agent","peer")
);

-- CreateTable
CREATE TABLE "Draw" (
    "seq" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "run" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "point" TEXT NOT NULL,
    "outcome" TEXT NOT NULL,
    "seed" TEXT NOT NULL,
    "nextSeed" TEXT NOT NULL,
    "usedBy" TEXT,
    "revealedSeq" BIGINT,

    CONSTRAINT "Draw_pkey" PRIMARY KEY ("seq")
);

-- CreateTable
CREATE TABLE "Commitment" (
    "seq" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "run" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "usedBy" TEXT,

    CONSTRAINT "Commitment_pkey" PRIMARY KEY ("seq")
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
CREATE TABLE "Backtest" (
    "id" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "startedAt" BIGINT NOT NULL,
    "aliveAt" BIGINT NOT NULL,
    "steps" BIGINT NOT NULL,
    "totalSteps" BIGINT NOT NULL,
    "report" TEXT,
    "failure" TEXT,

    CONSTRAINT "Backtest_pkey" PRIMARY KEY ("id")
);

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

-- CreateTable
CREATE TABLE "Review" (
    "id" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "lastAt" BIGINT NOT NULL,
    "count" BIGINT NOT NULL,
    "agent" TEXT NOT NULL,
    "runId" BIGINT,
    "run" TEXT,
    "step" TEXT,
    "tool" TEXT,
    "check" TEXT NOT NULL,
    "code" TEXT,
    "peer" TEXT,
    "flaggedBy" TEXT,
    "repeatKey" TEXT,
    "assignee" TEXT,
    "mutedUntil" BIGINT NOT NULL,
    "timeoutMs" BIGINT,
    "dueAt" BIGINT,
    "alerted" BOOLEAN NOT NULL DEFAULT false,
    "veto" BOOLEAN,
    "bypassCode" TEXT,
    "bypassSeenBy" TEXT,
    "closedSeq" BIGINT,
    "closedAt" BIGINT,
    "closedBy" TEXT,
    "usedSeq" BIGINT,

    CONSTRAINT "Review_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ReviewSubject" (
    "reviewId" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "runId" BIGINT,
    "step" TEXT,

    CONSTRAINT "ReviewSubject_pkey" PRIMARY KEY ("reviewId","seq")
);

-- CreateTable
CREATE TABLE "ReviewEvent" (
    "reviewId" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,

    CONSTRAINT "ReviewEvent_pkey" PRIMARY KEY ("reviewId","seq")
);

-- CreateTable
CREATE TABLE "ReviewSeat" (
    "reviewId" TEXT NOT NULL,
    "voter" TEXT NOT NULL,
    "vote" TEXT,
    "provider" TEXT,
    "votedAt" BIGINT,

    CONSTRAINT "ReviewSeat_pkey" PRIMARY KEY ("reviewId","voter")
);

-- CreateTable
CREATE TABLE "ReviewMute" (
    "id" TEXT NOT NULL,
    "check" TEXT NOT NULL,
    "agent" TEXT,
    "code" TEXT,
    "until" BIGINT NOT NULL,
    "actor" TEXT NOT NULL,

    CONSTRAINT "ReviewMute_pkey" PRIMARY KEY ("id")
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

-- CreateTable
CREATE TABLE "DailyUsage" (
    "agent" TEXT NOT NULL,
    "day" BIGINT NOT NULL,
    "tokens" DOUBLE PRECISION NOT NULL,
    "microUsd" DOUBLE PRECISION NOT NULL,
    "toolCalls" BIGINT NOT NULL,

    CONSTRAINT "DailyUsage_pkey" PRIMARY KEY ("agent","day")
);

-- CreateTable
CREATE TABLE "RatedPermit" (
    "agent" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "at" BIGINT NOT NULL,
    "tool" TEXT NOT NULL,

    CONSTRAINT "RatedPermit_pkey" PRIMARY KEY ("agent","seq")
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

-- AddForeignKey
ALTER TABLE "Session" ADD CONSTRAINT "Session_userId_fkey" FOREIGN KEY ("userId") REFERENCES "Person"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Account" ADD CONSTRAINT "Account_userId_fkey" FOREIGN KEY ("userId") REFERENCES "Person"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ReviewSeat" ADD CONSTRAINT "ReviewSeat_reviewId_fkey" FOREIGN KEY ("reviewId") REFERENCES "Review"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
