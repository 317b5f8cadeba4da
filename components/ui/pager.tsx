"use client";
import type { ComponentProps } from "react";
import { ButtonLink } from "./button";
import { Empty } from "./notice";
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

/** `Empty`, for a list with pages. A later page can run out while the first still has rows. */
export function EmptyPage(props: ComponentProps<typeof Empty>) {
  const { params, hrefWith } = useUrlParams();
  if (!params.has("before") && !params.has("after")) return <Empty {...props} />;
  const toFirst = <ButtonLink href={hrefWith({})}>Go to the first page</ButtonLink>;
  return <Empty title="There are no more on this page" action={toFirst} />;
}
