-- CreateIndex
CREATE INDEX "Run_outcome_id_idx" ON "Run"("outcome", "id") WHERE (outcome <> 'proceed');
