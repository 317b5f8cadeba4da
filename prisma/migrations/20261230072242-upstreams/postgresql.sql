-- Each upstream that there is takes its protocol as its name.
ALTER TABLE "Upstream" DROP CONSTRAINT "Upstream_pkey",
ADD COLUMN     "models" TEXT NOT NULL DEFAULT '[]',
ADD COLUMN     "name" TEXT,
ADD COLUMN     "tags" TEXT NOT NULL DEFAULT '[]';
UPDATE "Upstream" SET "name" = "protocol";
ALTER TABLE "Upstream" ADD CONSTRAINT "Upstream_pkey" PRIMARY KEY ("name");
