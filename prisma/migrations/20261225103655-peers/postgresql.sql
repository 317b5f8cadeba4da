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

-- CreateIndex
CREATE INDEX "Provenance_originRunId_originSeq_idx" ON "Provenance"("originRunId", "originSeq");

-- CreateIndex
CREATE INDEX "Provenance_agent_peer_seq_idx" ON "Provenance"("agent", "peer", "seq");

-- CreateIndex
CREATE UNIQUE INDEX "Contest_agent_point_peer_key" ON "Contest"("agent", "point", "peer");

-- CreateIndex
CREATE INDEX "PeerAction_contestId_run_state_decision_idx" ON "PeerAction"("contestId", "run", "state", "decision");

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
