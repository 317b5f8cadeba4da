-- AlterTable
ALTER TABLE "Invitation" ADD COLUMN "resets" TEXT;
