"use client";
import { ButtonLink } from "./button";
import { useUrlParams } from "./use-url-params";

/** For a list made with `pageOf`. */
export function Pager({ next = null }: { next?: number | string | null }) {
  const { params, hrefWith } = useUrlParams();
  if (next === null && !params.has("before")) return null;
  return (
    <nav aria-label="Pages" className="flex justify-end gap-2">
      {params.has("before") && <ButtonLink href={hrefWith({})}>Newest</ButtonLink>}
      {next !== null && <ButtonLink href={hrefWith({ before: next })}>Older</ButtonLink>}
    </nav>
  );
}
