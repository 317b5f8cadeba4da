-- CreateTable
CREATE TABLE "Gap" (
    "seq" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    "agent" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "instance" TEXT NOT NULL,
    "startedAt" INTEGER NOT NULL,
    "durationMs" INTEGER NOT NULL,
    "steps" INTEGER NOT NULL,
    "toolCalls" INTEGER NOT NULL
);

-- CreateIndex
CREATE UNIQUE INDEX "Gap_agent_id_key" ON "Gap"("agent", "id");
