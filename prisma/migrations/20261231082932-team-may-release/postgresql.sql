-- AlterTable
ALTER TABLE "Halt" ADD COLUMN     "teamMayRelease" BOOLEAN NOT NULL DEFAULT false;
