const SECRET =
  /\b(?:c6[akti]_[\w-]{20,}|sk-[\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|xox[abprs]-[\w-]{10,}|(?:AKIA|ASIA)[0-9A-Z]{16}|AIza[\w-]{35})/g;

/** The mask is as long as the secret, so that spans still point at the right place. */
export const maskSecrets = (text: string): string => text.replace(SECRET, (secret) => "*".repeat(secret.length));
