import type { Json } from "@/lib/base/json";
import type { ToolsReviewed } from "./review-tools";

type Tool = { name: string; inputSchema?: Json };

/** What the proxy knows of a server's tools: which the core has withheld, and which it has yet to see. */
export class ToolList {
  readonly #withheld = new Map<string, string>();
  readonly #unreviewed = new Map<string, Tool>();
  readonly schemas = new Map<string, Json | undefined>();

  constructor(private readonly review: (tools: Tool[]) => Promise<ToolsReviewed>) {}

  /** If Checksix is down the list passes, since many clients ask only once. It is reviewed before the next call. */
  async filter(tools: Tool[]): Promise<Tool[]> {
    for (const tool of tools) {
      this.#unreviewed.set(tool.name, tool);
      this.schemas.set(tool.name, tool.inputSchema);
    }
    await this.#catchUp().catch(() => {});
    return tools.filter(({ name }) => !this.#withheld.has(name));
  }

  /** Why a tool may not be called, if it may not. */
  async objectionTo(name: string): Promise<string | undefined> {
    await this.#catchUp();
    return this.#withheld.get(name);
  }

  async #catchUp(): Promise<void> {
    const tools = [...this.#unreviewed.values()];
    if (tools.length === 0) return;
    const { withheld } = await this.review(tools);
    for (const tool of tools) {
      const objection = withheld.find(({ name }) => name === tool.name);
      if (objection) this.#withheld.set(tool.name, objection.message);
      else this.#withheld.delete(tool.name);
      // A withheld tool is asked about again, since its hold may have been approved or its halt released.
      if (!objection && this.#unreviewed.get(tool.name) === tool) this.#unreviewed.delete(tool.name);
    }
  }
}
