-- AlterTable
ALTER TABLE "Person" ADD COLUMN     "retiredAt" BIGINT;

-- AlterTable
ALTER TABLE "Agent" ADD COLUMN     "retiredAt" BIGINT;

-- AlterTable
ALTER TABLE "Destination" ADD COLUMN     "format" TEXT,
ADD COLUMN     "sendAt" BIGINT,
ADD COLUMN     "sentUpTo" BIGINT,
ADD COLUMN     "withContent" BOOLEAN;

-- AlterTable
ALTER TABLE "PolicyVersion" DROP CONSTRAINT "PolicyVersion_pkey",
ADD COLUMN     "tag" TEXT NOT NULL DEFAULT '',
ADD COLUMN     "team" TEXT,
ADD CONSTRAINT "PolicyVersion_pkey" PRIMARY KEY ("agent", "tag", "version");

-- AlterTable
ALTER TABLE "Backtest" ADD COLUMN     "tag" TEXT NOT NULL DEFAULT '';
