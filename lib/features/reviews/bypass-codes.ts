/** A code stands in a leaf for good, so the list is closed. The story goes in the note. */
export const BYPASS_REASONS = {
  VOTERS_UNAVAILABLE: "The voters cannot be reached",
  EMERGENCY: "It cannot wait for the vote",
  VOTE_IN_ERROR: "A vote was cast in error",
  POLICY_IN_ERROR: "The policy names the wrong voters",
  OTHER: "Another reason, given in the note",
} as const;
