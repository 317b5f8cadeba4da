"use client";
import { useQuery } from "@tanstack/react-query";
import { BACKGROUND_HEADER, callCore } from "@/lib/base/call-core";
import { isProblem } from "@/lib/base/problem";

const TURNED_AWAY = ["too_many_slow_requests", "dashboard_unavailable"];
const RETRY_MS = 500;
const MAX_RETRIES = 10;

/** What a server component read, and where to read it again. */
export interface Live<Data> {
  url: string;
  data: Data;
}

/** The two processes are refreshed apart, so that a dashboard which hangs does not freeze the fleet's state. */
export const liveKey = (url: string) => [url.startsWith("/data/") ? "dashboard" : "core", url];

/** A read that is turned away waits here, where it holds no connection. React Query would not retry in a hidden tab. */
async function read<Data>(path: string): Promise<Data> {
  for (let retries = 0; ; retries++) {
    try {
      return await callCore<Data>("", { method: "GET", path, headers: { [BACKGROUND_HEADER]: "1" } });
    } catch (error) {
      if (retries === MAX_RETRIES || !isProblem(error) || !TURNED_AWAY.includes(error.code)) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** The data, read again whenever the ledger moves. */
export function useLive<Data>({ url, data }: Live<Data>): Data {
  return useQuery({ queryKey: liveKey(url), queryFn: () => read<Data>(url), initialData: () => data }).data ?? data;
}

/** The same for a component that has no first value: from a source (`/data/…`) or the core (`/v1/…`). Null waits. */
export function useLiveQuery<Data>(url: string | null) {
  return useQuery({ queryKey: liveKey(url ?? ""), queryFn: () => read<Data>(url ?? ""), enabled: url !== null });
}
