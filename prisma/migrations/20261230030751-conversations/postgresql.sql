-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "conversationId" BIGINT,
ADD COLUMN     "estimatedTokens" BIGINT;

-- CreateTable
CREATE TABLE "Conversation" (
    "id" BIGINT NOT NULL,
    "turns" BIGINT NOT NULL,
    "spentTokens" BIGINT NOT NULL,
    "spentMicroUsd" BIGINT NOT NULL,
    "reservedTokens" BIGINT NOT NULL,
    "reservedMicroUsd" BIGINT NOT NULL,
    "toolCalls" BIGINT NOT NULL,
    "estimatedTokens" BIGINT,

    CONSTRAINT "Conversation_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "Run_conversationId_idx" ON "Run"("conversationId") WHERE ("conversationId" IS NOT NULL);
