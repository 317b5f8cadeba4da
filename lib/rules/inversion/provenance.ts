// Whose an observation is, and how we know.

import { matchesGlob } from "../policy/globs";
import type { Policy } from "../policy/schema";
import { toolPolicy } from "../policy/tools";
import type { RunHistory } from "../run/history";
import type { StepHead } from "../step-head";
import { type InversionNote, noteOf, type Shares, UNNAMED } from "./note";
import type { Match } from "./output-index";

type Basis = "declared" | "channel" | "tool" | "content" | "handed_over";

/** The step that wrote something. `letters` is the length of a quotation, if that is how it was found. */
export type Author = Omit<Match, "letters"> & { letters?: number; isColleague?: boolean };

export interface Provenance {
  peer: string;
  basis: Basis;
  /** The step that wrote it, however the peer came to be known. */
  match?: Author;
  teammate: boolean;
  /** The outside influence that it carries. */
  shares: Shares;
  /** It repeats what the act before it returned. */
  restates?: true;
}

/** What is known of other agents' output. */
export interface Outputs {
  match?: Author;
  /** The step that the source names. Null if that does not hold, and absent where nobody can look it up. */
  origin?: Author | null;
  inherited?: ReadonlyMap<string, Shares>;
  /** What the reader may call a peer that influenced this author. */
  nameOf?(peer: string, author: string): string;
}

interface Reader {
  agent?: string;
  policy: Policy;
}

export const isTeammate = ({ teammates }: Policy, peer: string): boolean =>
  peer !== UNNAMED && (teammates ?? []).some((pattern) => matchesGlob(pattern, peer));

function attributed(peer: string, basis: Basis, { agent, policy }: Reader, outputs: Outputs): Provenance {
  const { match, inherited, nameOf } = outputs;
  const isTrusted = (author: string) => isTeammate(policy, author) || (match?.agent === author && !!match.isColleague);
  const teammate = isTrusted(peer);
  function carried(author: string, inherited: Shares = []): Shares {
    if (!isTrusted(author)) return [[author, 1]];
    const outsiders = inherited.filter(([other]) => other !== agent && !isTeammate(policy, other));
    return outsiders.map(([other, share]) => [nameOf?.(other, author) ?? other, share]);
  }
  // Calling an outsider's words a teammate's does not launder them.
  const shares = teammate && match ? carried(match.agent, match.inherited) : carried(peer, inherited?.get(peer));
  return { peer, basis, match, teammate, shares };
}

/** An agent's own words are no peer's. */
const handedOver = ({ origin, nameOf }: Outputs, reader: Reader): Provenance | undefined =>
  origin && origin.agent !== reader.agent
    ? attributed(origin.agent, "handed_over", reader, { match: origin, nameOf })
    : undefined;

export function provenanceOfObservation(
  { source }: StepHead<"observe">,
  reader: Reader,
  history: RunHistory | undefined,
  outputs: Outputs,
): Provenance | undefined {
  if (source?.origin !== undefined && outputs.origin !== null) return handedOver(outputs, reader);
  const { policy } = reader;
  const previous = history?.last();
  const channel = source?.channel;
  const returnedBy = previous?.stage === "act" && (channel ?? previous.tool) === previous.tool ? previous : undefined;
  const restated = returnedBy && noteOf(returnedBy).from;
  const found = (peer: string, basis: Basis): Provenance => ({
    ...attributed(peer, basis, reader, outputs),
    restates: restated === peer || undefined,
  });

  if (source?.peer !== undefined) return found(source.peer, "declared");
  if (channel !== undefined) {
    const marked = Object.entries(policy.peerChannels ?? {}).find(([pattern]) => matchesGlob(pattern, channel));
    if (marked) return found(marked[1], "channel");
  }
  const tool = channel ?? returnedBy?.tool;
  const writer = tool === undefined ? undefined : toolPolicy(policy, tool)?.peer;
  if (writer !== undefined) return found(writer, "tool");
  if (outputs.match) return found(outputs.match.agent, "content");
  return source?.kind === "PEER_INFLUENCED" ? found(UNNAMED, "declared") : undefined;
}

/** What a tool returns reaches the agent whether or not it is then reported as an observation. */
export function provenanceOfResult(tool: string | undefined, reader: Reader, outputs: Outputs): Provenance | undefined {
  if (outputs.origin) return handedOver(outputs, reader);
  const writer = tool === undefined ? undefined : toolPolicy(reader.policy, tool)?.peer;
  return writer === undefined ? undefined : attributed(writer, "tool", reader, outputs);
}

export const sightingNote = (bytes: number, provenance: Provenance | undefined): InversionNote => ({
  bytes,
  from: provenance?.peer,
  shares: provenance?.shares.length ? provenance.shares : undefined,
  restates: provenance?.restates,
});
