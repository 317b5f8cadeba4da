import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { BaseLanguageModelInput } from "@langchain/core/language_models/base";
import { BaseChatModel, type BindToolsInput } from "@langchain/core/language_models/chat_models";
import { type AIMessage, AIMessageChunk, type BaseMessage, coerceMessageLikeToMessage } from "@langchain/core/messages";
import type { ChatResult } from "@langchain/core/outputs";
import {
  ensureConfig,
  mergeConfigs,
  type Runnable,
  type RunnableConfig,
  RunnableLambda,
} from "@langchain/core/runnables";
import { type Asking, generate, iterate, type ModelRequest } from "../adapter/model-call.js";
import { Reply } from "../adapter/reply.js";
import type { Supervisor } from "../adapter/task.js";
import { ChecksixError } from "../errors.js";
import { fill, itemsOf } from "./messages.js";
import { markFor, markOn, memberFor } from "./tasks.js";
import type { LangChainOptions } from "./tools.js";

export interface ModelSetting {
  by: Supervisor;
  options: LangChainOptions;
  /** The tools that ask for their own permits. Undefined if all do. */
  tools?: string[];
  /** Sees each tool that is bound to the model. */
  onBind?(tool: unknown): void;
}

/** OpenAI's integration takes headers in one place or the other, by whether it streams. Anthropic's takes the first. */
type CallOptions = RunnableConfig & { headers?: object; options?: { headers?: object } };

function messagesOf(input: BaseLanguageModelInput): BaseMessage[] {
  if (typeof input === "string") return [coerceMessageLikeToMessage(input)];
  return Array.isArray(input) ? input.map(coerceMessageLikeToMessage) : input.toChatMessages();
}

/** Keeps what a graph streams of a reply, so that one that is cut short is still checked and charged. */
class Transcriber extends BaseCallbackHandler {
  name = "Checksix";
  override awaitHandlers = true;

  constructor(private readonly reply: Reply) {
    super();
  }

  override handleLLMNewToken(token: string): void {
    this.reply.text += token;
  }

  override handleChatModelStreamEvent(event: object): void {
    const { type, text } = Object("delta" in event && event.delta);
    if (type === "text-delta") this.reply.text += text;
  }
}

/** Stands in for a chat model. Callbacks, and so traces and a graph's streams, see only the real one. */
export class SupervisedModel extends BaseChatModel {
  readonly #model: BaseChatModel;
  readonly #setting: ModelSetting;
  readonly #bound: { tools: BindToolsInput[]; options: CallOptions; runnable: Runnable } | undefined;

  constructor(model: BaseChatModel, setting: ModelSetting, tools?: BindToolsInput[], options: CallOptions = {}) {
    super({});
    this.#model = model instanceof SupervisedModel ? model.#model : model;
    this.#setting = setting;
    if (!tools) return;
    if (!this.#model.bindTools) throw new ChecksixError(`${this.#model.getName()} cannot call tools.`);
    this.#bound = { tools, options, runnable: this.#model.bindTools(tools, options) };
  }

  _llmType(): string {
    return "checksix";
  }

  /** LangGraph and some middleware adapt to a provider by this name. */
  override getName(suffix?: string): string {
    const name = this.#model.getName(suffix);
    return name.startsWith("Chat") ? name : super.getName(suffix);
  }

  override get profile() {
    return this.#model.profile;
  }

  override bindTools(tools: BindToolsInput[], options?: object): SupervisedModel {
    for (const tool of tools) this.#setting.onBind?.(tool);
    return new SupervisedModel(this.#model, this.#setting, tools, { ...this.#bound?.options, ...options });
  }

  override async invoke(input: BaseLanguageModelInput, config?: RunnableConfig): Promise<AIMessageChunk> {
    return this.#invoke(this.#bound?.runnable ?? this.#model, input, config, this.#setting.tools, (message) => message);
  }

  async _generate(messages: BaseMessage[], options: object): Promise<ChatResult> {
    const message = await this.invoke(messages, { ...options, callbacks: [] });
    return { generations: [{ text: message.text, message }] };
  }

  override withStructuredOutput(schema: never, options?: { includeRaw?: boolean }): never {
    const structured = this.#model.withStructuredOutput(schema, { ...options, includeRaw: true });
    return RunnableLambda.from(async (input: BaseLanguageModelInput, config) => {
      const result = await this.#invoke(structured, input, config, undefined, ({ raw }) => raw as AIMessage);
      if (options?.includeRaw) return result;
      if (result.parsed === null) throw new Error("The model's reply does not fit the schema.");
      return result.parsed;
    }) as never;
  }

  override async *_streamIterator(input: BaseLanguageModelInput, given?: RunnableConfig) {
    const { member, request, messages, configOf } = this.#prepare(input, given, this.#setting.tools);
    const model = this.#bound?.runnable ?? this.#model;
    let whole = new AIMessageChunk("");
    yield* iterate<AIMessageChunk>(member, request, (asking) => model.stream(messages, configOf(asking)), {
      holdText: this.#setting.options.holdText,
      add(reply, chunk) {
        whole = whole.concat(chunk);
        fill(reply, whole);
        return reply.inputs.size > 0;
      },
      ending: ({ seq }) =>
        new AIMessageChunk({ content: "", response_metadata: { checksix: markFor(member, whole, seq) } }),
    });
  }

  async #invoke<Result>(
    model: Runnable<BaseLanguageModelInput, Result>,
    input: BaseLanguageModelInput,
    given: RunnableConfig | undefined,
    tools: string[] | undefined,
    messageOf: (result: Result) => AIMessage,
  ): Promise<Result> {
    const { member, request, messages, configOf } = this.#prepare(input, given, tools);
    const { result, answer } = await generate(member, request, async (asking) => {
      const config = configOf(asking);
      const { callbacks } = mergeConfigs(
        { callbacks: config.callbacks },
        { callbacks: [new Transcriber(asking.reply)] },
      );
      const result = await model.invoke(messages, { ...config, callbacks });
      fill(asking.reply, messageOf(result));
      return result;
    });
    const message = messageOf(result);
    message.response_metadata = { ...message.response_metadata, checksix: markFor(member, message, answer.seq) };
    // Copies and checkpoints of a message are made from these.
    message.lc_kwargs.response_metadata = message.response_metadata;
    return result;
  }

  #prepare(input: BaseLanguageModelInput, given: RunnableConfig | undefined, tools: string[] | undefined) {
    const { by, options } = this.#setting;
    const config = ensureConfig<CallOptions>(given);
    const messages = messagesOf(input);
    const member = memberFor(by, { config, history: messages, conversation: options.conversation });
    const { ls_provider, ls_model_name } = this.#model.getLsParams({});
    const items = messages.flatMap((message) => itemsOf(message, markOn(message)));
    const asked = [messages.map(({ content }) => content), this.#bound?.tools.map((tool) => Object(tool).description)];
    const request: ModelRequest = {
      items,
      tools,
      signal: config.signal,
      newReply: () => new Reply(asked, ls_provider?.toLowerCase(), ls_model_name),
    };
    const own = { ...this.#bound?.options, ...config };
    const configOf = ({ signal, headers }: Asking): CallOptions => ({
      ...config,
      signal,
      headers: { ...headers, ...own.headers },
      options: { ...own.options, headers: { ...headers, ...own.options?.headers } },
      // A graph streams a model's text through its callbacks. Without them, it sends the reply when the node returns.
      callbacks: options.holdText ? [] : config.callbacks,
    });
    return { member, request, messages, configOf };
  }
}
