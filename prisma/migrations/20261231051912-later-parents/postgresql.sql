-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "laterParentIds" TEXT;
