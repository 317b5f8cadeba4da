import { expect, test } from "vitest";
import { findSecrets, maskSecrets } from "./secrets";

const random = (length: number) => "A1B2C3".repeat(length).slice(0, length);

test.each([
  ["checksix_key", "c6k_", random(20)],
  ["api_key", "sk-", random(20)],
  ["stripe_key", "rk_test_", random(16)],
  ["webhook_secret", "whsec_", random(20)],
  ["github_token", "ghp_", random(30)],
  ["github_token", "github_pat_", random(30)],
  ["gitlab_token", "glpat-", random(20)],
  ["slack_token", "xoxb-", random(10)],
  ["aws_key", "ASIA", random(16)],
  ["google_key", "AIza", random(35)],
  ["google_token", "ya29.", random(30)],
  ["api_key", "hf_", random(30)],
  ["api_key", "gsk_", random(36)],
  ["api_key", "npm_", random(36)],
  ["api_key", "pypi-AgE", random(50)],
  ["api_key", "SG.", `${random(22)}.${random(43)}`],
  ["jwt", "eyJhbG", `${random(8)}.${random(8)}.${random(8)}`],
  ["private_key", "-----BEGIN ", `PRIVATE KEY-----\n${random(16)}`],
])("a secret of the kind %s is found whole by its prefix %s", (kind, prefix, rest) => {
  expect(findSecrets(`(${prefix}${rest})`)).toEqual([{ kind, start: 1, end: 1 + prefix.length + rest.length }]);
});

test("a prefix is found straight after a letter that begins another", () => {
  expect(findSecrets(`orgrk_live_${random(16)}`)).toEqual([{ kind: "stripe_key", start: 3, end: 27 }]);
});

test("secrets inside addresses are masked, and so is one whose prefix the secret before it swallowed", () => {
  expect(maskSecrets(`slack.com/services/T1/B2/${random(20)}`)).toBe(`slack.com/services/${"*".repeat(26)}`);
  expect(maskSecrets("db://ada:hunter22@host")).toBe("db://ada:********@host");
  expect(maskSecrets(`whsec_${random(20)}=glpat-${random(20)}`)).toBe("*".repeat(53));
});
