import { hash } from "node:crypto";
import { isSignedBy, type NoteKey, type Signer, signNote, splitNote } from "@/lib/ledger/signed-note";
import { LedgerFault } from "@/lib/ledger/verify";
import { REPORT_FORMAT } from "./format";

/** With no size and no root, it can never pass for a checkpoint, which the same key signs. */
const statementOf = (text: string): string => `${REPORT_FORMAT}\n${hash("sha256", text, "base64")}\n`;

export const signText = (text: string, signer: Signer): string => signNote(statementOf(text), signer);

export function requireSigned(text: string, note: string, key: NoteKey): void {
  if (!isSignedBy(note, key)) throw new LedgerFault("The report is not signed by the key.");
  if (splitNote(note)?.text !== statementOf(text)) throw new LedgerFault("The report was changed after it was signed.");
}

/** A page's last line is its signature, over the lines before it that are not blank. */
export function signPage(page: string, signer: Signer): string {
  const lines = page.split("\n").filter((line) => line.trim() !== "");
  const note = Buffer.from(signText(lines.join("\n"), signer)).toString("base64");
  return [...lines, `<!-- ${REPORT_FORMAT} ${signer.verifierKey} ${note} -->\n`].join("\n");
}

export function signatureOfPage(lastLine: string) {
  const [, format, verifierKey, note] = /^<!-- (\S+) (\S+) (\S+) -->$/.exec(lastLine) ?? [];
  if (format !== REPORT_FORMAT || !verifierKey || !note)
    throw new LedgerFault(
      "The page is not whole, or is not a report as Checksix wrote it. A browser rewrites what it saves.",
    );
  return { verifierKey, note: Buffer.from(note, "base64").toString() };
}
