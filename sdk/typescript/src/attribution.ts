import type { Layer, StepBody } from "./types.js";

const LAYERS: readonly Layer[] = [
  "agent",
  "model",
  "provider",
  "tool",
  "retrieval",
  "memory",
  "gateway",
  "store",
  "interface",
];

const PROVIDERS_BY_MODEL: [RegExp, string][] = [
  [/^(?:gpt-|chatgpt|o\d)/, "openai"],
  [/^claude/, "anthropic"],
  [/^gemini/, "google"],
];

const providerOf = (model: unknown): string | undefined =>
  PROVIDERS_BY_MODEL.find(([names]) => typeof model === "string" && names.test(model))?.[1];

/** Fills in the provider, model and failing layer of a step, which the invariants' checks need. */
export class Attribution {
  #latest: { provider?: unknown; model?: unknown } = {};

  /** Called once for each step, before it is first sent. */
  complete(step: StepBody): StepBody {
    if (step.stage === "act")
      return step.ok === false && step.error === undefined ? { ...step, error: failureOf("The tool failed.") } : step;
    if (step.stage !== "orient" && step.stage !== "respond") return step;
    const { provider, model } = step;
    if (provider !== undefined || model !== undefined) {
      const same = model === undefined ? provider === this.#latest.provider : model === this.#latest.model;
      this.#latest = {
        provider: provider ?? (same ? this.#latest.provider : providerOf(model)),
        model: model ?? (same ? this.#latest.model : undefined),
      };
    }
    // A response gets the model that the run last named. An orientation does not: it may come from plain code.
    return step.stage === "respond" || model !== undefined ? { ...step, ...this.#latest } : step;
  }
}

/** The errors of the OpenAI, Anthropic and AI SDK clients, by class or by name. */
const PROVIDER_ERROR = /^(?:OpenAIError|AnthropicError|AI_APICallError|AI_RetryError)$/;
const MODEL_ERROR = /^AI_(?:NoObjectGenerated|InvalidToolInput|NoSuchTool|NoContentGenerated)Error$/;

function namesOf(error: Error): string[] {
  const names = [error.name];
  for (let kind = Object.getPrototypeOf(error); kind; kind = Object.getPrototypeOf(kind))
    names.push(kind.constructor?.name);
  return names;
}

function layerOf(error: Error): Layer {
  const stated = LAYERS.find((layer) => "layer" in error && error.layer === layer);
  if (stated) return stated;
  const names = namesOf(error);
  if (names.some((name) => PROVIDER_ERROR.test(name))) return "provider";
  return names.some((name) => MODEL_ERROR.test(name)) ? "model" : "tool";
}

/** How a tool's exception is reported. Its own `layer` property, if it has one, names the layer. */
export function failureOf(error: unknown): { layer: Layer; message: string } {
  return error instanceof Error
    ? { layer: layerOf(error), message: error.message }
    : { layer: "tool", message: String(error) };
}
