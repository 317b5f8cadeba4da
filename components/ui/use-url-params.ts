"use client";
import { usePathname, useRouter, useSearchParams } from "next/navigation";
import { withQuery } from "./links";

/** These say where in a list the reader is, and filter nothing. */
const FIRST_PAGE = { before: null, after: null, item: null };

/** The URL's parameters, and this page's address with some of them changed. A change starts from the first page. */
export function useUrlParams() {
  const [path, params, router] = [usePathname(), useSearchParams(), useRouter()];
  const hrefWith = (changes: Record<string, string | number | null>) =>
    withQuery(path, { ...Object.fromEntries(params), ...FIRST_PAGE, ...changes });
  return {
    params,
    hrefWith,
    isFiltered: [...params.keys()].some((name) => !(name in FIRST_PAGE)),
    set: (changes: Record<string, string | null>) => router.push(hrefWith(changes), { scroll: false }),
  };
}
