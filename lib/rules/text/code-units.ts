import { Buffer } from "node:buffer";

const IS_BIG_ENDIAN = new Uint8Array(Uint16Array.of(1).buffer)[0] === 0;

/** A copy to loop over. `charCodeAt` asks at every character how the string is stored, and takes twice as long. */
export function codeUnitsOf(text: string): Uint16Array {
  const bytes = Buffer.from(text, "utf16le");
  if (IS_BIG_ENDIAN) bytes.swap16();
  return new Uint16Array(bytes.buffer, bytes.byteOffset, text.length);
}
