// The order in which one destination's pages speak. Nothing here reads or writes the store.
import type { Alert, Page } from "@/lib/base/db/types";
import { laneOf } from "./alert";
import type { Message } from "./answers";
import { advance, hasUntold, hurry, join, newPage, sharesStorm, speaksAt } from "./page";

/** Each makes the other's last message out of date, so neither waits in a storm once the other has come. */
const OPPOSITES: Record<string, string> = { halt: "halt_released", halt_released: "halt" };

export class Pages {
  /** What the destination must be told, in order. */
  readonly messages: Message[] = [];
  readonly changed = new Set<Page>();
  /** The one with the latest alert is last. */
  readonly #pages: Set<Page>;

  /** `pages` has every page that is recent, has something to say, or carries an alert that will be resolved. */
  constructor(
    private readonly destinationId: string,
    pages: Page[],
    private readonly now: number,
  ) {
    this.#pages = new Set(pages.toSorted((a, b) => a.lastAlertAt - b.lastAlertAt));
  }

  /** Returns the id of the page that carries it. */
  raise(alert: Alert): string {
    const { now } = this;
    const open = this.#where(({ closedAt }) => closedAt === null);
    const storm = this.#where((page) => sharesStorm(page, alert, now));
    const page = storm.find((each) => open.includes(each)) ?? newPage(this.destinationId, alert, now, storm.length > 0);
    const opposed = open.filter(({ kind }) => kind === OPPOSITES[alert.kind]);
    if (opposed.some(hasUntold)) this.#tellUntold(alert.kind);
    for (const each of opposed) {
      hurry(each);
      this.changed.add(each);
    }
    join(page, alert, now);
    this.#pages.delete(page);
    this.#pages.add(page);
    this.#advance(page);
    return page.id;
  }

  /** For an alert that these pages carry, of which one at most is this destination's. */
  resolve(pageIds: string[]): void {
    for (const page of this.#where(({ id }) => pageIds.includes(id))) {
      page.openAlerts -= 1;
      // Also where the release itself is not told, a halt must not be news after it.
      if (page.kind === "halt" && hasUntold(page)) hurry(page);
      this.#advance(page);
    }
  }

  advanceDue(): void {
    for (const page of this.#pages) if (page.dueAt !== null && page.dueAt <= this.now) this.#advance(page);
  }

  #where(matches: (page: Page) => boolean): Page[] {
    return [...this.#pages].filter(matches);
  }

  /** No page tells of an alert while another in its lane holds back an older one. */
  #advance(page: Page): void {
    if (speaksAt(page, this.now)) this.#tellUntold(page.kind);
    else this.#say(page);
  }

  #tellUntold(kind: string): void {
    for (const page of this.#where((each) => laneOf(kind).includes(each.kind) && hasUntold(each))) {
      hurry(page);
      this.#say(page);
    }
  }

  #say(page: Page): void {
    this.messages.push(...advance(page, this.now));
    this.changed.add(page);
  }
}
