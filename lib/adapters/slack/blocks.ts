// Names, reasons and arguments go only into rich text, which Slack shows as it is: no mention, link or formatting.
import type { KnownBlock } from "@slack/web-api";
import { cutTo, escapeForSlack, notificationOf } from "@/lib/features/alerts/message";
import type { Message } from "./web-api";

/** A message about something that can still change. */
export interface Drawing extends Message {
  /** It can change no more. */
  isFinal: boolean;
  /** If it has not been posted yet, it is no longer worth posting. */
  isMoot?: boolean;
}

/** Within the 3,000 characters that Slack allows a text object. It refuses a message of over about 13,000. */
export const MAX_BLOCK_LENGTH = 2800;

const UNSEEN_CHARACTER = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** Spells out what would be invisible, begin a line, or change the order of what follows. */
export const visible = (line: string): string =>
  line.replaceAll(UNSEEN_CHARACTER, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);

/** `lines` must be `visible` already, and within `MAX_BLOCK_LENGTH`. */
export const codeBlock = (lines: string): KnownBlock => ({
  type: "rich_text",
  elements: [{ type: "rich_text_preformatted", elements: [{ type: "text", text: lines }] }],
});

export function textBlock(lines: string[], style?: { bold: true }): KnownBlock {
  const text = cutTo(MAX_BLOCK_LENGTH, lines.map(visible).join("\n"));
  return { type: "rich_text", elements: [{ type: "rich_text_section", elements: [{ type: "text", text, style }] }] };
}

export const linkBlock = (url: string): KnownBlock => ({
  type: "context",
  elements: [{ type: "mrkdwn", text: `<${escapeForSlack(url)}|Open in Checksix>`, verbatim: true }],
});

export const messageOf = (headline: string, ...blocks: KnownBlock[]): Message => ({
  text: notificationOf(visible(headline)),
  blocks: [textBlock([headline], { bold: true }), ...blocks],
});
