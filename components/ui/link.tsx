import NextLink from "next/link";
import type { ComponentProps } from "react";
import { LinkProgress } from "./link-progress";

/** Every page is live, so fetching one ahead would only load the server with rows that nobody opens. */
export function Link({ className = "link", children, ...props }: ComponentProps<typeof NextLink>) {
  return (
    <NextLink prefetch={false} className={className} {...props}>
      {children}
      <LinkProgress />
    </NextLink>
  );
}
