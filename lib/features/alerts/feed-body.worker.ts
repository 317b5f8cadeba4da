import { SECOND_MS } from "@/lib/base/time";
import { defineReads, type Source } from "@/lib/features/reader/reads";
import { entryJson } from "@/lib/ledger/export";
import { parseLeaf } from "@/lib/ledger/leaf";
import { encodeLogs } from "./feed-otlp";
import { entriesToSend, type FeedEntry } from "./store";

interface Stretch {
  after: number;
  upTo: number;
  format: string;
  withContent: boolean;
  now: number;
}

function whyLeftOut({ leaf, salt, content }: FeedEntry): string | undefined {
  if (content !== null || parseLeaf(leaf).contentDigest === undefined) return undefined;
  return salt === null ? "erased" : "too_large";
}

function lineOf(entry: FeedEntry, withContent: boolean): string {
  // With the salt, short content could be guessed from its digest.
  const salt = entry.content === null ? null : entry.salt;
  return entryJson(
    { ...entry, salt },
    { hashes: entry.hashes, contentLeftOut: withContent ? whyLeftOut(entry) : undefined },
  );
}

const asSplunkEvent = (line: string, at: number): string =>
  `{"time":${at / SECOND_MS},"source":"checksix","event":${line}}`;

async function body({ db }: Source, { after, upTo, format, withContent, now }: Stretch) {
  const rows = await entriesToSend(db, after, upTo, withContent);
  const entries = rows.map((entry) => ({ entry, line: lineOf(entry, withContent) }));
  if (format === "otlp") return { type: "application/x-protobuf", bytes: encodeLogs(entries, now) };
  const lines = entries.map(({ entry, line }) => (format === "splunk" ? asSplunkEvent(line, entry.at) : line));
  const type = format === "splunk" ? "application/json" : "application/x-ndjson";
  return { type, bytes: new TextEncoder().encode(`${lines.join("\n")}\n`) };
}

export default defineReads("feed-body", { body });
