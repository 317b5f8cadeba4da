"use client";
import { useQuery } from "@tanstack/react-query";
import { callCore } from "@/lib/common/call-core";

/** What a server component read, and where to read it again. */
export interface Live<Data> {
  url: string;
  data: Data;
}

/** The two processes are refreshed apart, so that a dashboard which hangs does not freeze the fleet's state. */
export const liveKey = (url: string) => [url.startsWith("/data/") ? "dashboard" : "core", url];

const read = <Data>(path: string) => callCore<Data>("", { method: "GET", path });

/** The data, read again whenever the ledger moves. */
export function useLive<Data>({ url, data }: Live<Data>): Data {
  return useQuery({ queryKey: liveKey(url), queryFn: () => read<Data>(url), initialData: () => data }).data ?? data;
}

/** The same for a component that has no first value: from a source (`/data/…`) or the core (`/v1/…`). Null waits. */
export function useLiveQuery<Data>(url: string | null) {
  return useQuery({ queryKey: liveKey(url ?? ""), queryFn: () => read<Data>(url ?? ""), enabled: url !== null });
}
