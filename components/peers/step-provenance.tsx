"use client";
import { useSource } from "@/components/live/use-live";
import { ButtonLink } from "@/components/ui/button";
import { ProvenanceFacts } from "./provenance-facts";
import { tracePath } from "./words";

/** Nothing, for a step that brought nothing in. */
export function StepProvenance({ seq }: { seq: number }) {
  const { data, isError } = useSource("provenance", { seq });
  if (!data?.receipt) return isError ? <p className="text-muted">The provenance could not be read.</p> : null;
  return (
    <section aria-label="Provenance" className="flex flex-col gap-2 rounded-md border px-3 py-2 text-xs">
      <div className="flex items-center justify-between gap-3">
        <p className="font-medium">Provenance</p>
        <ButtonLink small href={tracePath(seq)}>
          Trace forward
        </ButtonLink>
      </div>
      <ProvenanceFacts receipt={data.receipt} />
    </section>
  );
}
