// Prices tokens where a step gives no dollars. The list ships with the package, and nothing is fetched.
import { calcPrice } from "@pydantic/genai-prices";
import { LRUCache } from "lru-cache";
import { entryFor } from "../policy/globs";
import type { Policy } from "../policy/schema";
import type { Price } from "../policy/stage-settings";

const MAX_CACHED_PRICES = 1000;
/** Rules read no clock. This moment is later than any change in the list, and outside off-peak discounts. */
const PRICED_AT = new Date("2100-01-01T12:00:00Z");
/** Some models cost more past a prompt size. Such sizes are multiples of this, so prompts are priced in steps of it. */
const TIER_TOKENS = 8000;
const TOP_TIER = 250;

const listed = new LRUCache<string, { price?: Price }>({ max: MAX_CACHED_PRICES });

function lookUp(model: string, providerId: string | undefined, tokens: number): Price | undefined {
  const priced = (part: Record<string, number>) => {
    const usage = { input_tokens: tokens, ...part };
    return (
      (providerId ? calcPrice(usage, model, { providerId, timestamp: PRICED_AT }) : null) ??
      calcPrice(usage, model.slice(model.indexOf("/") + 1), { timestamp: PRICED_AT })
    );
  };
  const plain = priced({ output_tokens: tokens });
  if (!plain) return undefined;
  const each = (usd: number) => (usd * 1e6) / tokens;
  const cached = (part: Record<string, number>) => each((priced(part) ?? plain).input_price);
  return {
    input: each(plain.input_price),
    output: each(plain.output_price),
    cacheRead: cached({ cache_read_tokens: tokens }),
    cacheWrite: cached({ cache_write_tokens: tokens }),
    cacheWriteHour: cached({ cache_write_tokens: tokens, cache_write_1h_tokens: tokens }),
  };
}

export function priceOf(
  { model, provider }: { model?: string; provider?: string },
  inputTokens: number,
  { prices }: Pick<Policy, "prices">,
): Price | undefined {
  if (model === undefined) return undefined;
  const own = entryFor(prices, model);
  if (own) return own;
  const tier = Math.min(TOP_TIER, Math.max(1, Math.ceil(inputTokens / TIER_TOKENS)));
  const key = `${tier} ${provider}\0${model}`;
  const known = listed.get(key) ?? { price: lookUp(model, provider, tier * TIER_TOKENS) };
  listed.set(key, known);
  return known.price;
}
