/** A path with the parameters that have a value. */
export function withQuery(path: string, params: Record<string, string | number | null | undefined>): string {
  const pairs = Object.entries(params).flatMap(([name, value]) =>
    value == null || value === "" ? [] : [[name, String(value)]],
  );
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export const agentPath = (name: string): string => `/agents/${encodeURIComponent(name)}`;

/** With a ledger position, the timeline opens at that step. */
export const runPath = (runId: number, seq?: number): string =>
  seq === undefined ? `/runs/${runId}` : `/runs/${runId}?step=${seq}`;
