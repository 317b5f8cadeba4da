"use client";
import { skipToken, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import type { z } from "zod";
import type * as sources from "@/app/data/sources";
import { withQuery } from "@/components/ui/links";
import { BACKGROUND_HEADER, fetchJson } from "@/lib/base/call-core";
import { isProblem } from "@/lib/base/problem";
import type { Answer, JsonRoute } from "@/lib/http/answers";
import { callRoute, type RequestOf } from "@/lib/http/client";
import { FROM_THIS_BUILD } from "./build";

const TURNED_AWAY = ["too_many_slow_requests", "dashboard_unavailable"];
const RETRY_MS = 500;
const MAX_RETRIES = 10;
const IN_BACKGROUND = { [BACKGROUND_HEADER]: "1" };

type Sources = { [Each in (typeof sources)[keyof typeof sources] as Each["name"]]: Each };
type DataOf<Name extends keyof Sources> = Awaited<ReturnType<Sources[Name]["first"]>>["data"];
type ParamsOf<Name extends keyof Sources> = {
  [Field in keyof z.input<Sources[Name]["params"]>]: string | number | null | undefined;
};

/** What a server component read, and where to read it again. */
export interface Live<Data> {
  url: string;
  data: Data;
}

/** A read that is turned away waits here, where it holds no connection. React Query would not retry in a hidden tab. */
async function patiently<Data>(read: () => Promise<Data>): Promise<Data> {
  for (let retries = 0; ; retries++) {
    try {
      return await read();
    } catch (error) {
      if (retries === MAX_RETRIES || !isProblem(error) || !TURNED_AWAY.includes(error.code)) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** Only a source of this page's own build answers, so its loader's type holds. */
const readData = <Data>(path: string) =>
  fetchJson("", { method: "GET", path, headers: { ...IN_BACKGROUND, ...FROM_THIS_BUILD } }) as Promise<Data>;

export const readSource = <Name extends keyof Sources>(name: Name, params: ParamsOf<Name>) =>
  readData<DataOf<Name>>(withQuery(`/data/${name}`, params));

// A key begins with the process that answers. The two are refreshed apart, so that a dashboard which hangs does not
// freeze the fleet's state.

/** After Back, Next.js gives a screen the very data that it had the first time, however old. */
const shownBefore = new WeakSet<Live<unknown>>();

/** The data, read again whenever the ledger moves. */
export function useLive<Data>(live: Live<Data>): Data {
  const queryFn = () => patiently(() => readData<Data>(live.url));
  const { data, refetch } = useQuery({ queryKey: ["dashboard", live.url], queryFn, initialData: () => live.data });
  useEffect(() => {
    if (shownBefore.has(live)) void refetch();
    shownBefore.add(live);
  }, [live, refetch]);
  return data ?? live.data;
}

/** The same for a component that has no first value. Null waits. */
export function useSource<Name extends keyof Sources>(name: Name, params: ParamsOf<Name> | null) {
  const queryFn = params ? () => patiently(() => readSource(name, params)) : skipToken;
  return useQuery({ queryKey: ["dashboard", withQuery(`/data/${name}`, params ?? {})], queryFn });
}

/** The same from the core. */
export function useRoute<Name extends JsonRoute>(name: Name, request: RequestOf<Name> | null, first?: Answer<Name>) {
  const target = { url: "", headers: IN_BACKGROUND };
  const queryFn = request ? () => patiently(() => callRoute(target, name, request)) : skipToken;
  return useQuery<Answer<Name>>({ queryKey: ["core", name, request], queryFn, initialData: () => first });
}
