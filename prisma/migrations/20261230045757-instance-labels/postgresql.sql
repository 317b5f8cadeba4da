-- AlterTable
ALTER TABLE "Instance" ADD COLUMN     "labels" TEXT;

-- AlterTable
ALTER TABLE "ReceiptLine" ADD COLUMN     "force" TEXT,
ADD COLUMN     "labels" TEXT;
