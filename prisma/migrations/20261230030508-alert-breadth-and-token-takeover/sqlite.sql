-- AlterTable
ALTER TABLE "Credential" ADD COLUMN "takenOverBy" TEXT;

-- AlterTable
ALTER TABLE "Alert" ADD COLUMN "tag" TEXT;

-- AlterTable
ALTER TABLE "Page" ADD COLUMN "breadth" INTEGER DEFAULT 0;
ALTER TABLE "Page" ADD COLUMN "tag" TEXT;

-- AlterTable
ALTER TABLE "Delivery" ADD COLUMN "notBefore" INTEGER;
