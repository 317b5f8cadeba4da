-- AlterTable
ALTER TABLE "Halt" ADD COLUMN "widenedSeq" INTEGER;
