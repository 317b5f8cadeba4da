import { z } from "zod";
import { nameField, namesField, tokensField, usdField } from "../fields";
import { schemaFault } from "../text/json-schema";
import { patternFault } from "../text/patterns";
import { ACTIONS, type PiiType, SOURCE_KINDS } from "../vocabulary";

export const DEFAULT_PERMIT_TIMEOUT_MS = 15 * 60_000;
const MAX_PERMIT_TIMEOUT_MS = 7 * 24 * 3_600_000;
export const DEFAULT_LOOP = { window: 20, flagAt: 5, haltAt: 10, failuresAt: 5, pauseMs: 10_000 };
export const MAX_LOOP_WINDOW = 200;
export const DEFAULT_FAILURE_STREAK = 5;
export const DEFAULT_ORIENTATION_LENGTH = { minLength: 1, maxLength: 100_000 };
const MAX_RATE_PER_MINUTE = 1_000_000;
const MAX_PATTERNS = 50;
const MAX_PATTERN_LENGTH = 500;

export const STORED_CONTENT = ["full", "masked", "none"] as const;

const without =
  <Value>(faultOf: (value: Value) => string | undefined) =>
  (value: Value, context: z.RefinementCtx) => {
    const message = faultOf(value);
    if (message) context.addIssue({ code: "custom", message });
  };

const patternsField = z
  .array(z.string().min(1).max(MAX_PATTERN_LENGTH, { abort: true }).superRefine(without(patternFault)))
  .max(MAX_PATTERNS)
  .optional();
const jsonSchemaField = z.record(z.string(), z.unknown()).superRefine(without(schemaFault)).optional();
const rateField = z.int().min(0).max(MAX_RATE_PER_MINUTE).optional();
const repeatsField = z.int().min(2).max(MAX_LOOP_WINDOW).optional();
const lengthField = z.int().min(0).optional();

const budgetSchema = z.strictObject({
  tokens: tokensField.optional().describe("The most tokens, spent and reserved together."),
  usd: usdField.optional().describe("The most US dollars. Steps that give none are priced from model and tokens."),
  toolCalls: z.int().min(0).optional().describe("The most tool calls."),
});
export type Budget = z.infer<typeof budgetSchema>;

const sourcesSchema = z.strictObject({
  kinds: z.array(z.enum(SOURCE_KINDS)).optional().describe("The kinds of source that are allowed."),
  channels: namesField.optional().describe("The channels that are allowed. `*` globs work."),
  peers: namesField.optional().describe("The peers that are allowed. `*` globs work."),
});

const orientationSchema = z.strictObject({
  minLength: lengthField.describe("The fewest characters in an orientation. Default: 1."),
  maxLength: lengthField.describe("The most characters in an orientation. Default: 100,000."),
  forbiddenIntents: patternsField.describe(
    'What the agent must not say it is about to do ("I will now…"), as RE2 patterns. Case is ignored.',
  ),
});

const loopSchema = z.strictObject({
  window: repeatsField.describe("How many recent calls are compared. Default: 20."),
  flagAt: repeatsField.describe("Flag when one call has given one result this often. Default: 5."),
  haltAt: repeatsField.describe("Halt when one call has given one result this often. Default: 10."),
  failuresAt: repeatsField.describe("Flag when one call has failed this many times running. Default: 5."),
  pauseMs: z.int().min(1).optional().describe("A call repeated after a pause this long is polling. Default: 10000."),
});

const patternsSchema = z.strictObject({
  injection: patternsField.describe("More signs of prompt injection."),
  secret: patternsField.describe("More secrets. They are masked in stored content."),
  pii: patternsField.describe("More personal data. It is masked when storedContent is `masked`."),
});

const priceSchema = z.strictObject({
  input: usdField.describe("US dollars for a million input tokens."),
  output: usdField.describe("US dollars for a million output tokens."),
  cacheRead: usdField.optional().describe("US dollars for a million tokens read from the cache. Default: `input`."),
  cacheWrite: usdField.optional().describe("US dollars for a million tokens written to the cache. Default: `input`."),
  cacheWriteHour: usdField.optional().describe("The same for a cache that lasts an hour. Default: `cacheWrite`."),
});
/** Dollars for a million tokens, which is micro-dollars for one. */
export type Price = z.infer<typeof priceSchema>;

const piiActionField = z.enum(ACTIONS).optional();
const piiSchema = z.strictObject({
  email: piiActionField.describe("Email addresses. Default: shadow."),
  phone: piiActionField.describe("Phone numbers. Default: shadow."),
  ip: piiActionField.describe("IP addresses. Default: shadow."),
  card: piiActionField.describe("Payment card numbers. Default: flag."),
  iban: piiActionField.describe("IBANs. Default: flag."),
  national_id: piiActionField.describe("National identity numbers. Default: flag."),
} satisfies Record<PiiType, unknown>);

export const stageSettings = {
  policy: {
    budget: budgetSchema
      .optional()
      .describe("What one run and its children may use, or one conversation in the model proxy."),
    dailyBudget: budgetSchema.optional().describe("What one agent may use in a day (UTC), over all its runs."),
    prices: z
      .record(nameField, priceSchema)
      .optional()
      .describe("Prices by model, in place of the built-in list. `*` globs work."),
    ratePerMinute: rateField.describe("The most permits that one agent gets in any 60 seconds, over all its tools."),
    permitTimeoutMs: z
      .int()
      .min(1000)
      .max(MAX_PERMIT_TIMEOUT_MS)
      .optional()
      .describe("How long a permit may wait for its act before it is flagged and charged. Default: 15 minutes."),
    storedContent: z
      .enum(STORED_CONTENT)
      .optional()
      .describe(
        "What is kept of each step: `full` (secrets masked; the default), `masked` (personal data too) or `none`.",
      ),
    sources: sourcesSchema.optional().describe("Where observations may come from. Without it, anywhere."),
    orientation: orientationSchema.optional().describe("Rules for what the agent says while it reasons."),
    loop: loopSchema.optional().describe("When repeating a call counts as a loop."),
    failureStreak: repeatsField.describe("Flag a run when this many acts in a row fail. Default: 5."),
    pii: piiSchema.optional().describe("The action for each type of personal data."),
    patterns: patternsSchema.optional().describe("RE2 patterns of your own. Begin one with (?i) to ignore case."),
  },
  tool: {
    readOnly: z.boolean().optional().describe("The tool changes nothing, so its act needs no decision first."),
    schema: jsonSchemaField.describe("A JSON Schema that the arguments must meet."),
    outputSchema: jsonSchemaField.describe("A JSON Schema that the output of a successful act must meet."),
    expectStatus: z
      .array(z.union([z.int(), nameField]))
      .min(1)
      .optional()
      .describe('What the output\'s status may be, such as 200, "2xx" or "shipped".'),
    ratePerMinute: rateField.describe("The most permits that one agent gets for this tool in any 60 seconds."),
  },
};
