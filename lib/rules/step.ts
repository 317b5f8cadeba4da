import { z } from "zod";
import { jsonField, MAX_LIST_LENGTH, nameField, namesField, shareField, tokensField, usdField } from "./fields";
import { SOURCE_KINDS, STAGES, type Stage } from "./vocabulary";

const MAX_CALLS_PER_REPLY = 100;

const contentField = jsonField.refine(
  (value) => typeof value === "string" || (typeof value === "object" && value !== null),
  { error: (issue) => (issue.input === undefined ? "is required" : "must be text, an object or an array") },
);

const usageSchema = z.object({
  tokens: tokensField.optional(),
  usd: usdField.optional(),
  inputTokens: tokensField.optional(),
  outputTokens: tokensField.optional(),
  /** These two are parts of `inputTokens`, and have prices of their own. */
  cacheReadTokens: tokensField.optional(),
  cacheWriteTokens: tokensField.optional(),
  /** The part of `cacheWriteTokens` that is kept for an hour, which costs more. */
  cacheWriteHourTokens: tokensField.optional(),
  /** The provider did not report these figures, or not all of them. */
  estimated: z.boolean().optional(),
});
export type Usage = z.infer<typeof usageSchema>;

const claimSchema = z.object({
  text: z.string(),
  confidence: z.enum(["known", "uncertain", "unknown", "inferred"]),
  cites: namesField.optional(),
  action: nameField.optional(),
});

/** `args` is JSON text, as the model wrote it. */
export const modelsCallSchema = z.object({ id: z.string(), tool: z.string(), args: z.string() });

/** From a framework's adapter, so that the reply is recognised in another agent's history. It is not recorded. */
const replySchema = z.object({
  /** The provider's names for the reply, and for the history that it keeps. */
  id: z.string().optional(),
  continues: z.string().optional(),
  /** Digests of all the prompts and results before it, and of the last prompt. */
  after: nameField,
  prompt: nameField,
  calls: z.array(modelsCallSchema).max(MAX_CALLS_PER_REPLY),
});
export type AdaptersReply = z.infer<typeof replySchema>;

const common = {
  id: nameField,
  run: nameField,
  instance: nameField.optional(),
  parentRun: nameField.optional(),
  parentToken: nameField.optional(),
  /** An agent's runs that name the same one share their history. A run's first step fixes it. */
  conversation: nameField.optional(),
  degraded: namesField.optional(),
};
const byModel = { provider: nameField.optional(), model: nameField.optional() };
const spoken = {
  ...common,
  ...byModel,
  content: contentField,
  cites: namesField.optional(),
  usage: usageSchema.optional(),
  reply: replySchema.optional(),
};

export const sourceSchema = z.object({
  kind: z.enum(SOURCE_KINDS),
  channel: nameField.optional(),
  peer: nameField.optional(),
  /** The `seq` of the other agent's step that wrote it. */
  origin: z.int().positive().optional(),
});
export type Source = z.infer<typeof sourceSchema>;

const observeSchema = z.object({
  ...common,
  stage: z.literal("observe"),
  content: contentField,
  source: sourceSchema.optional(),
  influence: shareField.optional(),
});

const decideSchema = z.object({
  ...common,
  ...byModel,
  stage: z.literal("decide"),
  tool: nameField,
  args: jsonField.default({}),
  estimate: usageSchema.optional(),
  /** New for each start of the tool, and the same in its retries. A permit is for the start that got it. */
  startId: nameField.optional(),
  /** Of a call that is sent after the fact, in Unix milliseconds. `loop` reads it, to see pauses. */
  calledAt: z.number().nonnegative().optional(),
  point: nameField.optional(),
  choice: nameField.optional(),
  options: namesField.optional(),
  draw: nameField.optional(),
  commitment: z.object({ id: nameField, nonce: nameField }).optional(),
});

const actSchema = z
  .object({
    ...common,
    ...byModel,
    stage: z.literal("act"),
    decision: nameField.optional(),
    tool: nameField.optional(),
    args: jsonField.optional(),
    ok: z.boolean(),
    /** No result came, so the tool may have run. For rules, the call stays open. */
    mayHaveRun: z.boolean().optional(),
    /** It is from a transcript, whose agent was never told the answer to its decision. */
    fromTranscript: z.boolean().optional(),
    output: jsonField.optional(),
    /** Of the output, where the tool is another agent. */
    source: sourceSchema.optional(),
    // A missing or unknown layer is for the O-3 check to judge: refusing the report would lose it.
    error: z.object({ layer: nameField.optional(), message: z.string().optional() }).optional(),
    usage: usageSchema.optional(),
  })
  .refine((act) => act.decision !== undefined || act.tool !== undefined, {
    path: ["decision"],
    message: "is required, unless `tool` and `args` are given",
  });

/** Unknown fields are dropped, so that a newer SDK works with an older server. */
export const stepSchema = z.discriminatedUnion(
  "stage",
  [
    observeSchema,
    z.object({ ...spoken, stage: z.literal("orient") }),
    decideSchema,
    actSchema,
    z.object({ ...spoken, stage: z.literal("respond"), claims: z.array(claimSchema).max(MAX_LIST_LENGTH).optional() }),
  ],
  { error: (issue) => (issue.code === "invalid_union" ? `must be one of ${STAGES.join(", ")}` : undefined) },
);

export type Step = z.output<typeof stepSchema>;
export type StepInput = z.input<typeof stepSchema>;
export type StepAt<At extends Stage> = Extract<Step, { stage: At }>;
