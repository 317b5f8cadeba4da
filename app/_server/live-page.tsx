import type { ComponentType } from "react";
import type { Live } from "@/components/live/use-live";
import type { PageProps } from "./page";

/** A page that is one screen over one source, whose parameters come from the query and the path. */
export function livePage<Data>(
  source: { first(params: Awaited<PageProps["searchParams"]>): Promise<Live<Data>> },
  Screen: ComponentType<{ live: Live<NoInfer<Data>> }>,
) {
  return async function LivePage({ params, searchParams }: PageProps) {
    return <Screen live={await source.first({ ...(await searchParams), ...(await params) })} />;
  };
}
