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

-- CreateIndex
CREATE UNIQUE INDEX "Gap_agent_id_key" ON "Gap"("agent", "id");
