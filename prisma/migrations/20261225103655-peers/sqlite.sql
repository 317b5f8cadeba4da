-- CreateTable
CREATE TABLE "Provenance" (
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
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
    "id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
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
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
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
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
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
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "agent" TEXT NOT NULL,
    "run" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "digest" TEXT NOT NULL,
    "usedBy" TEXT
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
