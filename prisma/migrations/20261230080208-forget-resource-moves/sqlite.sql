-- DropTable
PRAGMA foreign_keys=off;
DROP TABLE "ResourceMove";
PRAGMA foreign_keys=on;
