import { expect, test } from "vitest";
import { beginningOf, piecesOf } from "./cut";
import { maskSensitive } from "./passage";

const BODY = "Q7x9".repeat(16);
const SECRETS = [
  `ghp_${"Q7x9".repeat(9)}`,
  `password = "Q7x9Kd2mQ7x9"`,
  ["-----BEGIN PRIVATE KEY-----", BODY, BODY, BODY, "-----END PRIVATE KEY-----"].join("\n"),
];

test.each(SECRETS)("no piece holds a part of a secret that its mask would miss (%#)", (secret) => {
  for (let at = 1000; at < 2050; at += 7) {
    const pieces = piecesOf(`${"a b ".repeat(600).slice(0, at)} ${secret} ${"c d ".repeat(300)}The end.`, 2000, 700);
    expect(pieces.map((piece) => maskSensitive(piece, {})).join()).not.toMatch(/Q7x|7x9/);
    expect([pieces.some((piece) => piece.includes(secret)), pieces.at(-1).endsWith("The end.")]).toEqual([true, true]);
  }
});

test("the start of a text masks the secret that it ends in", () => {
  expect(beginningOf(`Use ${SECRETS[0]} now`, 14)).toBe("Use **********");
  expect(beginningOf("Nothing to hide", 7)).toBe("Nothing");
});
