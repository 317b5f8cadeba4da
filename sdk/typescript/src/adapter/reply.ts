import { estimateTokens } from "../estimate.js";
import type { Usage } from "../types.js";

/** Pictures and sealed pages come as base64. */
const ENCODED = /^[\w+/=-]{256,}$/;
const unlessEncoded = (_key: string, value: unknown) => (typeof value === "string" && ENCODED.test(value) ? "" : value);

export const withoutMedia = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null, unlessEncoded));

/** The provider's figures. `tokens` is its total, which alone may count the model's thinking. */
export type Figures = Omit<Usage, "usd" | "estimated">;

/** `args` is JSON text. */
export interface ModelsCall {
  id: string;
  tool: string;
  args: string;
}

/** What a model has written so far, and what that cost. */
export class Reply {
  /** The provider's name for it, where a later request may go on from there. */
  id: string | undefined;
  text = "";
  reasoning = "";
  readonly calls: ModelsCall[] = [];
  /** The arguments of each call, by its id, from the moment that it is begun. */
  readonly inputs = new Map<string, string>();
  /** The results of tools that the provider ran. */
  readonly found: object[] = [];
  used: Figures = {};

  constructor(
    /** All that the model was given. */
    private readonly request: unknown,
    public provider: string | undefined,
    public model: string | undefined,
  ) {}

  addCall(id: string, tool: string, input: string): void {
    this.calls.push({ id, tool, args: input });
    this.inputs.set(id, input);
  }

  addFound(result: unknown): void {
    this.found.push({ result: withoutMedia(result) });
  }

  /** It is text alone, so far. */
  get isAnswer(): boolean {
    return this.text !== "" && this.inputs.size === 0;
  }

  /** The provider's figures where it gave them, and an estimate of the rest. */
  get usage(): Usage {
    const { inputTokens: input, outputTokens: output, tokens: total, ...cached } = this.used;
    const inputTokens = input || estimateTokens(this.request);
    const written = output || estimateTokens([this.text, this.reasoning, ...this.inputs.values()]);
    const estimated = inputTokens !== input || written !== (output ?? 0);
    const outputTokens = Math.max(written, (total ?? 0) - inputTokens);
    return { inputTokens, outputTokens, ...cached, estimated: estimated || undefined };
  }
}
