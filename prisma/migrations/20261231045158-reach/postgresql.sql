-- AlterTable
ALTER TABLE "Person" ADD COLUMN     "readsContent" BOOLEAN NOT NULL DEFAULT true,
ADD COLUMN     "tags" TEXT;

-- AlterTable
ALTER TABLE "Invitation" ADD COLUMN     "readsContent" BOOLEAN NOT NULL DEFAULT true,
ADD COLUMN     "tags" TEXT;

-- AlterTable
ALTER TABLE "Credential" ADD COLUMN     "readsContent" BOOLEAN NOT NULL DEFAULT true,
ADD COLUMN     "tags" TEXT;
