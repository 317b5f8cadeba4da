-- AlterTable
ALTER TABLE "Credential" ADD COLUMN     "createdBy" TEXT NOT NULL DEFAULT '';
