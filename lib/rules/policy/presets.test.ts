import { expect, test } from "vitest";
import { PRESETS } from "./presets";

const strict = (draft, inherited = {}) => PRESETS.strict.apply(draft, inherited);

test("strict raises what is milder, and keeps what is stricter and what it has no view on", () => {
  const draft = {
    mode: "watch",
    checks: { injection: "halt", secret: "off", "I-1": "halt" },
    pii: { card: "halt", email: "deny" },
    loop: { flagAt: 2, haltAt: 9, window: 50 },
    maxPeerInfluence: 0,
  };
  expect(strict(draft)).toMatchObject({
    mode: "enforce",
    checks: { injection: "halt", secret: "deny", "I-1": "halt", garbage: "deny" },
    pii: { card: "halt", email: "deny", iban: "deny" },
    loop: { flagAt: 2, haltAt: 5, window: 50 },
    maxPeerInfluence: 0,
  });
});

test("strict does not lay a milder value over an inherited one", () => {
  const inherited = { checks: { secret: "halt" }, loop: { haltAt: 4 }, maxPeerInfluence: 0.1 };
  const { checks, loop, maxPeerInfluence } = strict({}, inherited);
  expect([checks.secret, checks.garbage, maxPeerInfluence]).toEqual([undefined, "deny", undefined]);
  expect(loop).toEqual({ flagAt: 3, failuresAt: 3 });
});

test("strict leaves alone what halts by way of another setting", () => {
  const { checks, pii } = strict({ checks: { pii: "halt" } }, { patterns: { secret: ["ACME-[0-9]+"] } });
  expect([checks.secret, checks.injection, pii]).toEqual([undefined, "hold", undefined]);
});
