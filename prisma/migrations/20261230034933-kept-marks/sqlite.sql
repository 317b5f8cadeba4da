-- CreateTable
CREATE TABLE "KeptMarks" (
    "seq" INTEGER NOT NULL PRIMARY KEY,
    "runId" INTEGER NOT NULL
);
