-- AlterTable
ALTER TABLE "Halt" ADD COLUMN     "taggedAgents" TEXT NOT NULL DEFAULT '[]';

-- AlterTable
ALTER TABLE "Instance" ADD COLUMN     "firstSeq" BIGINT NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "ReceiptLine" ADD COLUMN     "resumedAt" BIGINT,
ADD COLUMN     "stoppedSeq" BIGINT,
ADD COLUMN     "widenedAt" BIGINT;

-- CreateTable
CREATE TABLE "EarlyRelease" (
    "haltId" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,

    CONSTRAINT "EarlyRelease_pkey" PRIMARY KEY ("haltId","seq")
);

UPDATE "Instance" SET "firstSeq" = COALESCE(
  (SELECT MIN(p."seq") FROM "Permit" p WHERE p."agent" = "Instance"."agent"
    AND COALESCE(p."instance", '') = "Instance"."name" AND p."at" >= "Instance"."firstSeenAt"),
  (SELECT "size" + 1 FROM "LedgerHead"));

-- A released halt's answers stand. Under one in force, nothing says whether an answer had a `seq`.
UPDATE "ReceiptLine" SET "stoppedSeq" = (SELECT "releasedSeq" FROM "Halt" WHERE "id" = "ReceiptLine"."haltId")
  WHERE "stoppedAt" IS NOT NULL;

-- The ledger knows who was released early, and who had which tags when.
CREATE TEMPORARY TABLE "Past" AS SELECT "seq", "at", "kind", "agent", "leaf" FROM "Entry"
  WHERE (outcome IS NULL OR outcome <> 'proceed') AND "kind" IN ('agent.created', 'agent.tagged', 'halt.released');

INSERT INTO "EarlyRelease" ("haltId", "seq") SELECT h."id", e."seq" FROM "Past" e
  JOIN "Halt" h ON h."id" = (e."leaf"::json #>> '{facts,id}')
  WHERE e."kind" = 'halt.released' AND e."seq" <> COALESCE(h."releasedSeq", 0);

CREATE TEMPORARY TABLE "Tagging" AS SELECT e."agent", t."value" AS "tag", e."seq", e."untilSeq"
  FROM (SELECT *, LEAD("seq") OVER (PARTITION BY "agent" ORDER BY "seq") AS "untilSeq" FROM "Past"
    WHERE "kind" <> 'halt.released') e, json_array_elements_text((e."leaf"::json #>> '{facts,tags}')::json) AS t("value");

CREATE TEMPORARY TABLE "Freed" AS SELECT r."haltId", e."agent", e."at" FROM "EarlyRelease" r
  JOIN "Past" e ON e."seq" = r."seq";

-- An agent that lost its tag during a halt that is still in force may be at work: it has "strayed".
CREATE TEMPORARY TABLE "Tagged" AS SELECT h."id" AS "haltId", t."agent",
    h."releasedAt" IS NULL AND COUNT(t."untilSeq") = COUNT(*) AS "strayed",
    NOT EXISTS (SELECT 1 FROM "Freed" f WHERE f."haltId" = h."id" AND f."agent" = t."agent") AS "held"
  FROM "Halt" h JOIN "Tagging" t ON t."tag" = (h."scope"::json #>> '{tag}')
  WHERE (t."untilSeq" IS NULL OR t."untilSeq" > h."seq") AND (h."releasedSeq" IS NULL OR t."seq" < h."releasedSeq")
  GROUP BY h."id", t."agent";

UPDATE "Halt" SET "taggedAgents" = (SELECT json_agg("agent")::text FROM "Tagged" WHERE "haltId" = "Halt"."id")
  WHERE "id" IN (SELECT "haltId" FROM "Tagged");

-- Other agents' runs that a tag's halt reaches through a parent.
CREATE TEMPORARY TABLE "Child" AS SELECT t."haltId", t."agent" AS "parent", t."held", t."strayed", r."id" AS "runId", r."agent"
  FROM "Tagged" t JOIN "Ancestry" a ON a."otherAgent" = t."agent" JOIN "Run" r ON r."id" = a."runId"
  WHERE (t."strayed" OR t."haltId" IN (SELECT "haltId" FROM "Freed"))
    AND (t."haltId", r."agent") NOT IN (SELECT "haltId", "agent" FROM "Tagged" UNION SELECT "haltId", "agent" FROM "Freed");

INSERT INTO "Freed" SELECT c."haltId", c."agent", MAX(f."at") FROM "Child" c
  LEFT JOIN "Freed" f ON f."haltId" = c."haltId" AND f."agent" = c."parent"
  GROUP BY c."haltId", c."agent" HAVING COUNT(f."at") = COUNT(*);

UPDATE "ReceiptLine" SET "resumedAt" = (SELECT MIN(f."at") FROM "Freed" f
    WHERE f."haltId" = "ReceiptLine"."haltId" AND f."agent" = split_part("instanceId", chr(10), 1))
  WHERE "haltId" IN (SELECT "haltId" FROM "Freed");

-- Those who strayed answer again, and the permits that they took meanwhile go on the receipt.
CREATE TEMPORARY TABLE "Stray" AS SELECT "haltId", "agent", 0 AS "runId" FROM "Tagged" WHERE "strayed" AND "held"
  UNION SELECT "haltId", "agent", "runId" FROM "Child" WHERE "strayed" AND "held";

UPDATE "ReceiptLine" SET "stoppingAt" = NULL, "stoppedAt" = NULL, "blockedAt" = NULL
  WHERE ("haltId", split_part("instanceId", chr(10), 1)) IN (SELECT "haltId", "agent" FROM "Stray");

INSERT INTO "LateAct" ("haltId", "seq", "at", "instanceId", "runId", "run", "decision", "tool", "ok")
  SELECT p."haltId", e."seq", e."at", p."instanceId", p."runId", r."name", p."step", p."tool",
    CASE WHEN (e."leaf"::json #>> '{facts,ok}')::boolean THEN 1 ELSE 0 END
  FROM "ReceiptPermit" p JOIN "Run" r ON r."id" = p."runId"
  JOIN "Entry" e ON e."runId" = p."runId" AND e."seq" > p."seq" AND e."stage" = 'act'
  WHERE p."haltId" IN (SELECT "haltId" FROM "Tagged") AND (e."leaf"::json #>> '{facts,decision}') = p."step"
    AND e."seq" < COALESCE((SELECT "releasedSeq" FROM "Halt" WHERE "id" = p."haltId"), e."seq" + 1)
    AND (p."haltId", r."agent") NOT IN (SELECT "haltId", "agent" FROM "Freed")
  ON CONFLICT DO NOTHING;

INSERT INTO "ReceiptPermit" ("haltId", "seq", "at", "instanceId", "runId", "step", "tool", "interruptible")
  SELECT s."haltId", p."seq", p."at", i."id", p."runId", p."step", p."tool", 1 FROM "Stray" s
  JOIN "Permit" p ON p."agent" = s."agent" AND s."runId" IN (0, p."runId")
  JOIN "Instance" i ON i."id" = p."agent" || chr(10) || COALESCE(p."instance", '')
  WHERE p."seq" >= i."firstSeq" ON CONFLICT DO NOTHING;

INSERT INTO "ReceiptLine" ("haltId", "instanceId")
  SELECT s."haltId", i."id" FROM "Stray" s JOIN "Instance" i ON i."agent" = s."agent" AND s."runId" = 0
  UNION SELECT "haltId", "instanceId" FROM "ReceiptPermit" WHERE "haltId" IN (SELECT "haltId" FROM "Stray")
  ON CONFLICT DO NOTHING;

DROP TABLE "Past";
DROP TABLE "Tagging";
DROP TABLE "Freed";
DROP TABLE "Tagged";
DROP TABLE "Child";
DROP TABLE "Stray";
