-- DropTable
DROP TABLE "ResourceMove";
