import NextLink from "next/link";
import type { ComponentProps } from "react";
import { LinkProgress } from "./link-progress";
import { agentPath } from "./links";
import { Name } from "./text";

/** Every page is live, so fetching one ahead would only load the server with rows that nobody opens. */
export function Link({ className = "link", children, ...props }: ComponentProps<typeof NextLink>) {
  return (
    <NextLink prefetch={false} className={className} {...props}>
      {children}
      <LinkProgress />
    </NextLink>
  );
}

export function NameLink({ name, ...link }: { name: string } & ComponentProps<typeof Link>) {
  return (
    <Link {...link}>
      <Name>{name}</Name>
    </Link>
  );
}

export function AgentLink(props: { name: string; className?: string }) {
  return <NameLink href={agentPath(props.name)} {...props} />;
}
