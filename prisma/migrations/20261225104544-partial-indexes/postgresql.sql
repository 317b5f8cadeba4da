-- DropIndex
DROP INDEX "Run_parentId_idx";

-- CreateIndex
CREATE INDEX "Run_parentId_idx" ON "Run"("parentId") WHERE ("parentId" IS NOT NULL);

-- CreateIndex
CREATE INDEX "Run_haltSeq_idx" ON "Run"("haltSeq") WHERE ("haltSeq" IS NOT NULL);

-- CreateIndex
CREATE INDEX "Entry_notable_idx" ON "Entry"("seq") WHERE (outcome IS NULL OR outcome <> 'proceed');
