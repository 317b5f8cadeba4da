import { act, type CheckCase, decide, failure, times } from "./case";

const STATUS = { tools: { get: { expectStatus: ["2xx", 404, "shipped"] } } };
const ONE_USER = { tools: { "*": { outputSchema: { properties: { user: { const: 1234567890123456701n } } } } } };
const OUTPUT = { tools: { get: { outputSchema: { type: "object", properties: { total: { type: "number" } } } } } };

const returning = (output: unknown, finds: CheckCase["finds"], policy?: CheckCase["policy"]): CheckCase => ({
  name: `${finds.length > 0 ? "objects to" : "passes"} ${JSON.stringify(output)}`,
  policy,
  steps: [decide("get"), act(output)],
  finds,
});
const failing = (count: number) => times(count, (turn) => [decide("get", turn), failure("Down")]);

export const ACT_CASES: Record<string, CheckCase[]> = {
  status: [
    returning({ status: 500 }, [{ action: "halt", path: "output.status" }], STATUS),
    returning("Fine", [{ action: "halt", code: "missing" }], STATUS),
    ...[{ statusCode: 204 }, '{"status": "Shipped"}', { status: "404" }].map((output) => returning(output, [], STATUS)),
    { name: "passes a failure that claims no status", policy: STATUS, steps: failing(1), finds: [] },
    {
      name: "goes by the decision's tool",
      policy: STATUS,
      steps: [decide("get"), act({ status: 500 }, { tool: "other", decision: "s1" })],
      finds: [{ action: "halt" }],
    },
  ],
  "output-schema": [
    returning({ total: "12" }, [{ action: "halt", path: "output.total" }], OUTPUT),
    returning(undefined, [{ action: "halt", path: "output" }], OUTPUT),
    returning('{"total": 12}', [], OUTPUT),
    returning('{"user": 1234567890123456701}', [], ONE_USER),
    returning('{"user": 1234567890123456702}', [{ action: "halt", path: "output.user" }], ONE_USER),
    { name: "leaves a failure alone", policy: OUTPUT, steps: failing(1), finds: [] },
  ],
  "hidden-error": [
    returning("Error: no such user", [{ action: "flag", text: "Error:" }]),
    returning({ error: { code: 7 } }, [{ action: "flag", path: "output.error" }]),
    ...["Traceback (most recent call last):", '{"success": false}', { status: 503 }, { errors: ["No"] }].map((output) =>
      returning(output, [{ action: "flag" }]),
    ),
    ...["Error handling in Go", { error: null, errors: [] }, { rows: [{ error: "old" }] }].map((output) =>
      returning(output, []),
    ),
    returning({ status: 404 }, [], STATUS),
  ],
  "failure-streak": [
    { name: "flags the fifth failure in a row", steps: failing(5), finds: [{ action: "flag" }] },
    {
      name: "starts again after a success",
      steps: [...failing(4), decide("get"), act("Up"), ...failing(4)],
      finds: [],
    },
  ],
};
