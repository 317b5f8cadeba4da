// The events of a streamed reply. A reader may edit or drop one for as long as it has not gone to the client.
import type { JsonObject } from "@/lib/base/json";

export interface Frame {
  event?: string;
  id?: string;
  data: JsonObject;
  /** Filled in by the reader. */
  pieces: Piece[];
  /** It is written afresh from `data`. Any other goes on as it came. */
  edited?: boolean;
  dropped?: boolean;
}

/** A field of a frame that a client joins to the earlier pieces of each of its channels. */
export class Piece {
  constructor(
    readonly frame: Frame,
    private readonly holder: Record<string, unknown>,
    private readonly field: string,
    readonly channels: string[],
  ) {}

  get text(): string {
    const value = this.holder[this.field];
    return typeof value === "string" ? value : "";
  }

  set text(text: string) {
    this.holder[this.field] = text;
    this.frame.edited = true;
  }
}

export const joined = (pieces: Piece[]): string => pieces.map(({ text }) => text).join("");

/**
 * - `text` is held back only where a check could stop it.
 * - `gated` is held until the reply is recorded and its calls have permits.
 * - `ping` carries nothing, so it may overtake.
 * - `dropped` is not passed on.
 */
export type FrameKind = "text" | "gated" | "ping" | "dropped" | "error";

/** Signatures, sound and the like are not tokens that the model wrote. */
const UNWRITTEN = new Set(["signature", "encrypted_content", "data", "id", "format"]);

/** The pieces of one stream. */
export class Pieces {
  writtenChars = 0;

  add(frame: Frame, holder: Record<string, unknown>, field: string, ...channels: string[]): Piece {
    const piece = new Piece(frame, holder, field, channels);
    if (piece.text !== "") frame.pieces.push(piece);
    if (!UNWRITTEN.has(field)) this.writtenChars += piece.text.length;
    return piece;
  }

  /** Every text within a value, since servers add fields of their own for reasoning and clients join those too. */
  addAll(frame: Frame, holder: object, channel: string, except: string[] = []): void {
    for (const [field, value] of Object.entries(holder)) {
      if (field === "type" || except.includes(field)) continue;
      const inner = Array.isArray(holder) ? channel : `${channel} ${field}`;
      if (typeof value === "string") this.add(frame, holder as Record<string, unknown>, field, inner);
      else if (typeof value === "object" && value !== null) this.addAll(frame, value, inner);
    }
  }
}
