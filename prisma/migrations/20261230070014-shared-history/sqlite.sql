-- AlterTable
ALTER TABLE "Run" ADD COLUMN "conversation" TEXT;
ALTER TABLE "Run" ADD COLUMN "markedSeq" INTEGER;

-- CreateIndex
CREATE INDEX "Run_agent_conversation_id_idx" ON "Run"("agent", "conversation", "id") WHERE (conversation IS NOT NULL);

-- CreateIndex
CREATE INDEX "Run_markedSeq_idx" ON "Run"("markedSeq") WHERE ("markedSeq" IS NOT NULL);
