-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Credential" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hash" TEXT NOT NULL,
    "hint" TEXT NOT NULL,
    "owner" TEXT NOT NULL,
    "role" TEXT,
    "label" TEXT,
    "createdBy" TEXT NOT NULL DEFAULT '',
    "createdAt" INTEGER NOT NULL,
    "expiresAt" INTEGER,
    "revokedAt" INTEGER,
    "lastUsedAt" INTEGER
);
INSERT INTO "new_Credential" ("createdAt", "expiresAt", "hash", "hint", "id", "label", "lastUsedAt", "owner", "revokedAt", "role") SELECT "createdAt", "expiresAt", "hash", "hint", "id", "label", "lastUsedAt", "owner", "revokedAt", "role" FROM "Credential";
DROP TABLE "Credential";
ALTER TABLE "new_Credential" RENAME TO "Credential";
CREATE UNIQUE INDEX "Credential_hash_key" ON "Credential"("hash");
CREATE INDEX "Credential_owner_idx" ON "Credential"("owner");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;
