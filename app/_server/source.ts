import { notFound } from "next/navigation";
import type { z } from "zod";
import { requireSameBuild } from "@/components/live/build";
import type { Db } from "@/lib/base/db/types";
import { writeJson } from "@/lib/base/json";
import { parse } from "@/lib/base/parse";
import { notFound as unknown } from "@/lib/base/problem";
import { resultOf } from "@/lib/base/result";
import { requireRole } from "@/lib/features/fleet/people/caller";
import type { Role } from "@/lib/features/fleet/people/roles";
import { currentPerson, dbOf, type Person } from "./core";
import { explainRefusal, requirePerson } from "./page";

type RawParams = Record<string, string | string[] | undefined>;

interface SourceDefinition<Name, Params extends z.ZodType, Data> {
  /** It is served at /data/NAME. */
  name: Name;
  role?: Role;
  /** Parses the URL's query. */
  params: Params;
  /** `db` holds only what the person may see. It gives plain JSON, or null for something that does not exist. */
  load(db: Db, params: z.output<Params>, now: number, person: Person): Promise<Data | null>;
}

const given = (raw: RawParams): Record<string, string> =>
  Object.fromEntries(
    Object.entries(raw).filter((pair): pair is [string, string] => typeof pair[1] === "string" && pair[1] !== ""),
  );

/** What one screen reads. The page renders `first`, and `useLive` keeps it fresh through `respond`. */
export function defineSource<Name extends string, Params extends z.ZodType, Data>({
  name,
  role = "viewer",
  params,
  load,
}: SourceDefinition<Name, Params, Data>) {
  const read = async (parsed: z.output<Params>, person: Person) => load(await dbOf(person), parsed, Date.now(), person);
  return {
    name,
    params,
    read,

    async first(raw: RawParams = {}): Promise<{ url: string; data: Data }> {
      const person = await requirePerson(role);
      const query = given(raw);
      const parsed = params.safeParse(query);
      const data = parsed.success ? await read(parsed.data, person).catch(explainRefusal) : null;
      if (data === null) notFound();
      return { url: `/data/${name}?${new URLSearchParams(query)}`, data };
    },

    async respond(request: Request): Promise<Response> {
      const { value, failure } = await resultOf(async () => {
        requireSameBuild(request.headers);
        const person = await currentPerson();
        requireRole(person, role);
        const data = await read(parse(params, given(Object.fromEntries(new URL(request.url).searchParams))), person);
        if (data === null) throw unknown("item", name);
        return data;
      });
      const body = failure ? { type: "about:blank", ...failure, detail: failure.message } : value;
      const headers = { "content-type": "application/json", "cache-control": "no-store" };
      return new Response(writeJson(body), { status: failure?.status ?? 200, headers });
    },
  };
}
