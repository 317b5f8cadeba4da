import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, type BaseMessage } from "@langchain/core/messages";

export type Line = string | { tool: string; args?: object };

/** A LangChain model whose every reply follows from the text that it has read. */
export class ScriptedModel extends BaseChatModel {
  constructor(private readonly reply: (read: string) => Line) {
    super({});
  }

  _llmType() {
    return "simulated";
  }

  override getLsParams() {
    return { ls_model_type: "chat", ls_provider: "simulated", ls_model_name: "simulated-small" } as const;
  }

  override bindTools() {
    return this;
  }

  async _generate(messages: BaseMessage[]) {
    const line = this.reply(messages.map(({ text }) => text).join("\n"));
    const message =
      typeof line === "string"
        ? new AIMessage(line)
        : new AIMessage({
            content: "",
            tool_calls: [{ id: crypto.randomUUID(), name: line.tool, args: line.args ?? {} }],
          });
    return { generations: [{ text: message.text, message }] };
  }
}
