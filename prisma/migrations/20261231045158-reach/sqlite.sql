-- RedefineTables
PRAGMA defer_foreign_keys=ON;
PRAGMA foreign_keys=OFF;
CREATE TABLE "new_Person" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "name" TEXT NOT NULL,
    "email" TEXT,
    "emailVerified" BOOLEAN NOT NULL DEFAULT false,
    "image" TEXT,
    "role" TEXT NOT NULL,
    "tags" TEXT,
    "readsContent" BOOLEAN NOT NULL DEFAULT true,
    "disabledAt" INTEGER,
    "createdAt" DATETIME NOT NULL,
    "updatedAt" DATETIME NOT NULL
);
INSERT INTO "new_Person" ("createdAt", "disabledAt", "email", "emailVerified", "id", "image", "name", "role", "updatedAt") SELECT "createdAt", "disabledAt", "email", "emailVerified", "id", "image", "name", "role", "updatedAt" FROM "Person";
DROP TABLE "Person";
ALTER TABLE "new_Person" RENAME TO "Person";
CREATE UNIQUE INDEX "Person_name_key" ON "Person"("name");
CREATE UNIQUE INDEX "Person_email_key" ON "Person"("email");
CREATE TABLE "new_Invitation" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hash" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "tags" TEXT,
    "readsContent" BOOLEAN NOT NULL DEFAULT true,
    "invitedBy" TEXT,
    "note" TEXT,
    "createdAt" INTEGER NOT NULL,
    "expiresAt" INTEGER NOT NULL,
    "acceptedBy" TEXT,
    "revokedAt" INTEGER
);
INSERT INTO "new_Invitation" ("acceptedBy", "createdAt", "expiresAt", "hash", "id", "invitedBy", "note", "revokedAt", "role") SELECT "acceptedBy", "createdAt", "expiresAt", "hash", "id", "invitedBy", "note", "revokedAt", "role" FROM "Invitation";
DROP TABLE "Invitation";
ALTER TABLE "new_Invitation" RENAME TO "Invitation";
CREATE UNIQUE INDEX "Invitation_hash_key" ON "Invitation"("hash");
CREATE TABLE "new_Credential" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "hash" TEXT NOT NULL,
    "hint" TEXT NOT NULL,
    "owner" TEXT NOT NULL,
    "role" TEXT,
    "tags" TEXT,
    "readsContent" BOOLEAN NOT NULL DEFAULT true,
    "label" TEXT,
    "createdBy" TEXT NOT NULL,
    "takenOverBy" TEXT,
    "createdAt" INTEGER NOT NULL,
    "expiresAt" INTEGER,
    "revokedAt" INTEGER,
    "lastUsedAt" INTEGER
);
INSERT INTO "new_Credential" ("createdAt", "createdBy", "expiresAt", "hash", "hint", "id", "label", "lastUsedAt", "owner", "revokedAt", "role", "takenOverBy") SELECT "createdAt", "createdBy", "expiresAt", "hash", "hint", "id", "label", "lastUsedAt", "owner", "revokedAt", "role", "takenOverBy" FROM "Credential";
DROP TABLE "Credential";
ALTER TABLE "new_Credential" RENAME TO "Credential";
CREATE UNIQUE INDEX "Credential_hash_key" ON "Credential"("hash");
CREATE INDEX "Credential_owner_idx" ON "Credential"("owner");
PRAGMA foreign_keys=ON;
PRAGMA defer_foreign_keys=OFF;
