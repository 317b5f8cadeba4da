-- AlterTable
ALTER TABLE "Run" ADD COLUMN "conversationId" INTEGER;
ALTER TABLE "Run" ADD COLUMN "estimatedTokens" INTEGER;

-- CreateTable
CREATE TABLE "Conversation" (
    "id" INTEGER NOT NULL PRIMARY KEY,
    "turns" INTEGER NOT NULL,
    "spentTokens" INTEGER NOT NULL,
    "spentMicroUsd" INTEGER NOT NULL,
    "reservedTokens" INTEGER NOT NULL,
    "reservedMicroUsd" INTEGER NOT NULL,
    "toolCalls" INTEGER NOT NULL,
    "estimatedTokens" INTEGER
);

-- CreateIndex
CREATE INDEX "Run_conversationId_idx" ON "Run"("conversationId") WHERE ("conversationId" IS NOT NULL);
