-- Each upstream that there is takes its protocol as its name.
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Upstream" (
    "name" TEXT NOT NULL PRIMARY KEY,
    "protocol" TEXT NOT NULL,
    "models" TEXT NOT NULL DEFAULT '[]',
    "tags" TEXT NOT NULL DEFAULT '[]',
    "baseUrl" TEXT NOT NULL,
    "provider" TEXT NOT NULL,
    "sealedKey" TEXT,
    "updatedAt" INTEGER NOT NULL,
    "updatedBy" TEXT NOT NULL
);
INSERT INTO "new_Upstream" ("name", "baseUrl", "protocol", "provider", "sealedKey", "updatedAt", "updatedBy") SELECT "protocol", "baseUrl", "protocol", "provider", "sealedKey", "updatedAt", "updatedBy" FROM "Upstream";
DROP TABLE "Upstream";
ALTER TABLE "new_Upstream" RENAME TO "Upstream";
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;
