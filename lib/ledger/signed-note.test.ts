import fc from "fast-check";
import { expect, test } from "vitest";
import { parseCheckpoint, signCheckpoint } from "./checkpoint";
import { isSignedBy, newSigningKey, parseSigningKey, parseVerifierKey } from "./signed-note";

const signer = parseSigningKey(newSigningKey("example.com/log"));
const head = { origin: "example.com/log", size: 42, root: Buffer.alloc(32, 7).toString("base64") };

test("the specification's example verifies", () => {
  const key = parseVerifierKey("example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k");
  const signature = "Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi2ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM=";
  expect(isSignedBy(`This is an example message.\n\n— example.com/foo ${signature}\n`, key)).toBe(true);
  expect(isSignedBy(`This is an example message!\n\n— example.com/foo ${signature}\n`, key)).toBe(false);
});

test("signatures by other keys are ignored, but one by the known key is needed", () => {
  const note = signCheckpoint(head, signer);
  const witnesses = Array.from({ length: 16 }, () =>
    signCheckpoint(head, parseSigningKey(newSigningKey("example.com/log"))),
  );
  const key = parseVerifierKey(signer.verifierKey);
  expect(isSignedBy(note + witnesses.map((other) => other.split("\n\n")[1]).join(""), key)).toBe(true);
  expect(isSignedBy(witnesses[0], key)).toBe(false);
  expect(parseCheckpoint(note)).toEqual(head);
  expect(() => parseCheckpoint(note.replace("\n42\n", "\n042\n"))).toThrow("not a signed checkpoint");
});

test("no edit makes a note verify as another checkpoint, and none crashes the parser", () => {
  const [note, key] = [signCheckpoint(head, signer), parseVerifierKey(signer.verifierKey)];
  const edits = fc.tuple(fc.nat(note.length), fc.nat(3), fc.string({ unit: "binary", maxLength: 3 }));
  fc.assert(
    fc.property(edits, ([at, cut, inserted]) => {
      const edited = note.slice(0, at) + inserted + note.slice(at + cut);
      if (isSignedBy(edited, key)) expect(parseCheckpoint(edited)).toEqual(head);
    }),
    { seed: 6, numRuns: 500 },
  );
});
