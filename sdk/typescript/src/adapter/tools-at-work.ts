/**
 * The tools that have started side by side. A framework gives up on the others when one throws, and a program may exit
 * on that error with a tool half done and unreported. So the error waits for them.
 */
export class ToolsAtWork {
  readonly #calls = new Set<Promise<unknown>>();
  #ending: Promise<Error> | undefined;

  add(call: Promise<unknown>): void {
    const remove = () => this.#calls.delete(ended);
    const ended: Promise<unknown> = call.then(remove, remove);
    this.#calls.add(ended);
  }

  /** All who wait together get the first error, since LangGraph would make an `AggregateError` of several. */
  outlast(error: Error): Promise<Error> {
    this.#ending ??= this.#idle().then(() => {
      this.#ending = undefined;
      return error;
    });
    return this.#ending;
  }

  async #idle(): Promise<void> {
    while (this.#calls.size > 0) await Promise.all(this.#calls);
  }
}
