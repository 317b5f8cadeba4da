// Signed notes with Ed25519, as https://c2sp.org/signed-note has them.
import { createPrivateKey, createPublicKey, hash, type KeyObject, randomBytes, sign, verify } from "node:crypto";
import { setupProblem } from "@/lib/base/problem";

const ED25519 = 1;
const KEY_BYTES = 32;
const KEY_ID_BYTES = 4;
const MAX_SIGNATURES = 100;
/** What turns 32 raw bytes into DER. */
const PRIVATE_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");
const PUBLIC_PREFIX = Buffer.from("302a300506032b6570032100", "hex");

export interface NoteKey {
  name: string;
  id: string;
  key: KeyObject;
}

export interface Signer extends NoteKey {
  /** The public half, as `NAME+ID+KEY`. */
  verifierKey: string;
}

const tagged = (raw: Buffer): Buffer => Buffer.concat([Buffer.of(ED25519), raw]);
const idOf = (name: string, publicKey: Buffer): string =>
  hash("sha256", Buffer.concat([Buffer.from(`${name}\n`), tagged(publicKey)])).slice(0, 2 * KEY_ID_BYTES);

function signerOf(name: string, seed: Buffer): Signer {
  const key = createPrivateKey({ key: Buffer.concat([PRIVATE_PREFIX, seed]), format: "der", type: "pkcs8" });
  const publicKey = createPublicKey(key).export({ format: "der", type: "spki" }).subarray(-KEY_BYTES);
  const id = idOf(name, publicKey);
  return { name, id, key, verifierKey: `${name}+${id}+${tagged(publicKey).toString("base64")}` };
}

/** Base64 can hold a plus sign, so only the first two separate. */
function splitKey(text: string) {
  const [, name = "", id, encoded = ""] = /^([^\s+]+)\+([0-9a-f]{8})\+([A-Za-z0-9+/]{44})$/.exec(text.trim()) ?? [];
  const bytes = Buffer.from(encoded, "base64");
  return bytes[0] === ED25519 ? { name, id, raw: bytes.subarray(1) } : undefined;
}

export function newSigningKey(name: string): string {
  const seed = randomBytes(KEY_BYTES);
  return `PRIVATE+KEY+${name}+${signerOf(name, seed).id}+${tagged(seed).toString("base64")}`;
}

export function parseSigningKey(text: string): Signer {
  const parts = text.startsWith("PRIVATE+KEY+") ? splitKey(text.slice("PRIVATE+KEY+".length)) : undefined;
  const signer = parts && signerOf(parts.name, parts.raw);
  if (signer && signer.id === parts.id) return signer;
  throw setupProblem("bad_signing_key", "The signing key is not of the form that `checksix ledger new-key` prints.");
}

export function parseVerifierKey(text: string): NoteKey {
  const parts = splitKey(text);
  if (!parts || parts.id !== idOf(parts.name, parts.raw)) {
    throw setupProblem("bad_verifier_key", "The verifier key is not of the form that `checksix ledger key` prints.");
  }
  return {
    name: parts.name,
    id: parts.id,
    key: createPublicKey({ key: Buffer.concat([PUBLIC_PREFIX, parts.raw]), format: "der", type: "spki" }),
  };
}

/** `text` ends in a line feed. */
export function signNote(text: string, { name, id, key }: Signer): string {
  return `${text}\n— ${name} ${Buffer.concat([Buffer.from(id, "hex"), sign(null, Buffer.from(text), key)]).toString("base64")}\n`;
}

/** Nothing, if it is not a note. */
export function splitNote(note: string) {
  const cut = note.lastIndexOf("\n\n");
  if (cut < 0 || !note.endsWith("\n") || /[^\P{Cc}\n]/u.test(note)) return undefined;
  const lines = note.slice(cut + 2, -1).split("\n");
  const signatures = lines.flatMap((line) => {
    const [, name, encoded] = /^— ([^\s+]+) ([A-Za-z0-9+/]{7,}={0,2})$/.exec(line) ?? [];
    return encoded ? [{ name, bytes: Buffer.from(encoded, "base64") }] : [];
  });
  return signatures.length === lines.length && lines.length <= MAX_SIGNATURES
    ? { text: note.slice(0, cut + 1), signatures }
    : undefined;
}

/** Signatures by other keys are ignored. There must be one by this key, and none by it may fail. */
export function isSignedBy(note: string, { name, id, key }: NoteKey): boolean {
  const { text = "", signatures = [] } = splitNote(note) ?? {};
  const ours = signatures.filter(
    (signature) => signature.name === name && signature.bytes.toString("hex", 0, KEY_ID_BYTES) === id,
  );
  return (
    ours.length > 0 && ours.every(({ bytes }) => verify(null, Buffer.from(text), key, bytes.subarray(KEY_ID_BYTES)))
  );
}
