"use client";
import { usePathname, useRouter, useSearchParams } from "next/navigation";
import { withQuery } from "./links";

/** The URL's parameters, and this page's address with some of them changed. A change starts from the first page. */
export function useUrlParams() {
  const [path, params, router] = [usePathname(), useSearchParams(), useRouter()];
  const hrefWith = (changes: Record<string, string | number | null>) =>
    withQuery(path, { ...Object.fromEntries(params), before: null, after: null, item: null, ...changes });
  return {
    params,
    hrefWith,
    set: (changes: Record<string, string | null>) => router.push(hrefWith(changes), { scroll: false }),
  };
}
