import { Facts } from "@/components/ui/facts";
import { formatCount, formatShare } from "@/components/ui/format";
import { Link } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { Code, Name } from "@/components/ui/text";
import type { ProvenanceReceipt } from "@/lib/features/peers/answers";
import { BASIS_WORDS, peerLabel } from "./words";

export function ProvenanceFacts({ receipt }: { receipt: ProvenanceReceipt }) {
  const { seq, peer, teammate, carries = 0, basis, origin, source, channel, bytes, influence, digest } = receipt;
  const receiptSeq = receipt.receiptSeq ?? seq;
  return (
    <Facts
      items={{
        Peer: peer !== undefined && <Name>{peerLabel(peer)}</Name>,
        "How we know": BASIS_WORDS[basis],
        Teammate: teammate && `It carries the ${formatShare(carries)} of outside influence that it inherited`,
        Matches: origin && (
          <Link href={runPath(origin.runId, origin.seq)}>
            {origin.letters ? `About ${formatCount(origin.letters)} letters of a` : "A"} step by{" "}
            <Name>{origin.agent}</Name>
          </Link>
        ),
        Source: source && <Code>{source}</Code>,
        Channel: channel && <Name>{channel}</Name>,
        Bytes: bytes !== undefined && formatCount(bytes),
        Influence: influence !== null && formatShare(influence),
        Digest: digest && <Code>{digest}</Code>,
        Receipt: <Link href={`/ledger/${receiptSeq}`}>Entry {receiptSeq}</Link>,
      }}
    />
  );
}
