-- CreateTable
CREATE TABLE "HeldStep" (
    "reviewId" TEXT NOT NULL PRIMARY KEY,
    "runId" INTEGER NOT NULL,
    "seq" INTEGER NOT NULL,
    "sealed" TEXT NOT NULL
);
