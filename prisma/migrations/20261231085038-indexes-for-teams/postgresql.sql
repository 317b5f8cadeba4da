-- DropIndex
DROP INDEX "Review_kind_state_mutedUntil_idx";

-- DropIndex
DROP INDEX "Entry_notable_idx";

-- CreateIndex
CREATE INDEX "Review_kind_state_mutedUntil_agent_idx" ON "Review"("kind", "state", "mutedUntil", "agent");

-- CreateIndex
CREATE INDEX "Run_agent_haltSeq_idx" ON "Run"("agent", "haltSeq") WHERE ("haltSeq" IS NOT NULL);

-- CreateIndex
CREATE INDEX "Entry_notable_idx" ON "Entry"("seq", "agent", "outcome") WHERE (outcome IS NULL OR outcome <> 'proceed');
