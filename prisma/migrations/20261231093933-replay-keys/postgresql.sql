-- AlterTable
ALTER TABLE "Credential" ADD COLUMN     "purpose" TEXT;
