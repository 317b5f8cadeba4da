import { createHash } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { readHead } from "@/lib/base/db/head";
import { scratchStore } from "@/lib/testing/server";
import { hashLeaf } from "./merkle";
import { consistencyProof, inclusionProof, verifyConsistency, verifyInclusion } from "./proofs";
import { openStore } from "./store";

const SIZE = 21;
const sha256 = (...parts) => parts.reduce((digest, part) => digest.update(part), createHash("sha256")).digest();

/** The definition in RFC 6962, which shares nothing with the code under test. */
function rootOf(leaves) {
  if (leaves.length === 1) return sha256(Buffer.of(0), leaves[0]);
  const left = 2 ** Math.ceil(Math.log2(leaves.length) - 1);
  return sha256(Buffer.of(1), rootOf(leaves.slice(0, left)), rootOf(leaves.slice(left)));
}

const corruptions = (proof) => [
  [...proof, sha256("extra")],
  ...proof.flatMap((hash, index) => [proof.toSpliced(index, 1), proof.with(index, sha256(hash))]),
];

test("every proof in every tree up to 21 leaves verifies, and no corruption of one does", async () => {
  const { db, writer, close } = await openStore(await scratchStore());
  onTestFinished(close);
  for (let count = 0; count < SIZE; count++)
    await writer.write((tx) => tx.append({ kind: "test.noted", actor: "system:é" }));
  const leaves = (await db.entry.findMany({ orderBy: { seq: "asc" } })).map(({ leaf }) => leaf);
  expect((await readHead(db)).root).toBe(rootOf(leaves).toString("base64"));

  for (let size = 1; size <= SIZE; size++) {
    const root = rootOf(leaves.slice(0, size));
    for (let index = 0; index < size; index++) {
      const [leaf, path] = [hashLeaf(leaves[index]), await inclusionProof(db, index, size)];
      expect(verifyInclusion(index, size, leaf, path, root)).toBe(true);
      expect(verifyInclusion(index + 1, size, leaf, path, root)).toBe(false);
      expect(corruptions(path).filter((bad) => verifyInclusion(index, size, leaf, bad, root))).toEqual([]);

      const [older, proof] = [rootOf(leaves.slice(0, index + 1)), await consistencyProof(db, index + 1, size)];
      expect(verifyConsistency(index + 1, size, proof, older, root)).toBe(true);
      expect(verifyConsistency(index + 1, size, proof, sha256(older), root)).toBe(false);
      expect(corruptions(proof).filter((bad) => verifyConsistency(index + 1, size, bad, older, root))).toEqual([]);
    }
  }
});
