-- AlterTable
ALTER TABLE "Instance" ADD COLUMN "labels" TEXT;

-- AlterTable
ALTER TABLE "ReceiptLine" ADD COLUMN "force" TEXT;
ALTER TABLE "ReceiptLine" ADD COLUMN "labels" TEXT;
