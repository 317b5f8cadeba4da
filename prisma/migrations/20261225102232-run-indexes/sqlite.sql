-- DropIndex
DROP INDEX "Run_agent_name_key";

-- CreateIndex
CREATE INDEX "Run_parentId_idx" ON "Run"("parentId");

-- CreateIndex
CREATE UNIQUE INDEX "Run_name_agent_key" ON "Run"("name", "agent");
