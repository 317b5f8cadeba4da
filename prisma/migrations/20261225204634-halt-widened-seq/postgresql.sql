-- AlterTable
ALTER TABLE "Halt" ADD COLUMN     "widenedSeq" BIGINT;
