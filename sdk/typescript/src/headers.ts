// The headers by which the model proxy knows a request for one of an SDK's runs.
import { AsyncLocalStorage } from "node:async_hooks";

const current = new AsyncLocalStorage<Record<string, string>>();

/** A value that is not printable ASCII is percent-encoded, under the name with a star. */
export const proxyHeaders = (values: Record<string, string | undefined>): Record<string, string> =>
  Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => {
      if (!value) return [];
      const isPlain = /^[!-~](?:[ -~]*[!-~])?$/.test(value);
      return [isPlain ? [`x-checksix-${name}`, value] : [`x-checksix-${name}*`, encodeURIComponent(value)]];
    }),
  );

export const withHeaders = <Result>(headers: Record<string, string>, work: () => Result): Result =>
  current.run(headers, work);

/** A `fetch` for a provider's client that an adapter cannot give headers to, when it points at the model proxy. */
export const proxyFetch: typeof fetch = (input, init) => {
  const headers = new Headers(init?.headers ?? (input instanceof Request ? input.headers : undefined));
  for (const [name, value] of Object.entries(current.getStore() ?? {}))
    if (!headers.has(name)) headers.set(name, value);
  return fetch(input, { ...init, headers });
};
