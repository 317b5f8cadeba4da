-- CreateTable
CREATE TABLE "HeldStep" (
    "reviewId" TEXT NOT NULL,
    "runId" BIGINT NOT NULL,
    "seq" BIGINT NOT NULL,
    "sealed" TEXT NOT NULL,

    CONSTRAINT "HeldStep_pkey" PRIMARY KEY ("reviewId")
);
