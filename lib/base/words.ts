// One locale, so that the server, the browser and the command line write the same text.
const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export const formatCount = (count: number): string => whole.format(count);
export const plural = (count: number, one: string, many = `${one}s`): string =>
  `${formatCount(count)} ${count === 1 ? one : many}`;

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 10_000) return `${(ms / 1000).toFixed(1)} s`;
  if (ms < 120_000) return `${Math.round(ms / 1000)} s`;
  if (ms < 7_200_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 172_800_000 ? `${Math.round(ms / 3_600_000)} h` : `${Math.round(ms / 86_400_000)} days`;
}

const MAX_NAMED = 3;

/** "a, b, c and 4 more". */
export function someOf(names: string[], total = names.length): string {
  const shown = names.slice(0, MAX_NAMED);
  return shown.join(", ") + (total > shown.length ? ` and ${formatCount(total - shown.length)} more` : "");
}

/** A problem for someone at a form: "firstAt: must be in the future" becomes "First drill must be in the future." */
export function inWordsOf(label: string, { path, message }: { path?: string; message: string }): string {
  if (!message.startsWith(`${path}: `)) return message;
  const complaint = message.slice(`${path}: `.length).replace(/\.?$/, ".");
  return /^(must|is|cannot|was) /.test(complaint) ? `${label} ${complaint}` : `${label}: ${complaint}`;
}
