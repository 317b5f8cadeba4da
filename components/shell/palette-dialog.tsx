"use client";
import clsx from "clsx";
import { Command } from "cmdk";
import { useRouter } from "next/navigation";
import { useEffect, useRef, useState } from "react";
import { useFleet, usePerson } from "@/components/live/session";
import { useSource } from "@/components/live/use-live";
import { Dialog } from "@/components/ui/dialog";
import { CONTROL } from "@/components/ui/field";
import { agentPath, runPath } from "@/components/ui/links";
import { Notice } from "@/components/ui/notice";
import { Name } from "@/components/ui/text";
import { isOpenTo, PLACES } from "./places";

const MAX_AGENTS_OFFERED = 8;

export function PaletteDialog({ onClose }: { onClose(): void }) {
  const [typed, setTyped] = useState("");
  const [router, person, { agents }] = [useRouter(), usePerson(), useFleet()];
  const input = useRef<HTMLInputElement>(null);
  // Left alone, the dialog would focus the frame around the field, where typing does nothing.
  useEffect(() => input.current?.focus(), []);
  const text = typed.trim();
  const { data: found, isLoading, isError } = useSource("search", text ? { text } : null);
  const matches = (label: string) => label.toLowerCase().includes(text.toLowerCase());
  const results = [
    ...Object.values(PLACES)
      .flat()
      .flatMap((place) => (place.tab ? [place, place.tab] : [place]))
      // A page that is asked for by name is offered to anyone, and then says which role it needs.
      .filter((place) => (text ? matches(place.label) : isOpenTo(person, place)))
      .map(({ href, label }) => ({ href, label, kind: "Page" })),
    ...agents
      .filter(({ name }) => text && matches(name))
      .slice(0, MAX_AGENTS_OFFERED)
      .map(({ name }) => ({ href: agentPath(name), label: name, kind: "Agent" })),
    ...(found?.runs ?? []).map(({ id, name, agent }) => ({ href: runPath(id), label: name, kind: `Run of ${agent}` })),
    ...(found?.entry
      ? [{ href: `/ledger/${found.entry.seq}`, label: `Entry ${found.entry.seq}`, kind: found.entry.kind }]
      : []),
  ];
  function go(href: string) {
    onClose();
    router.push(href);
  }
  return (
    <Dialog title="Find" onClose={onClose}>
      <Command label="A page, an agent, a run’s id or an entry’s number" shouldFilter={false} loop>
        <Command.Input
          ref={input}
          value={typed}
          onValueChange={setTyped}
          maxLength={200}
          placeholder="Page, agent, run id or entry"
          className={clsx(CONTROL, "h-10")}
        />
        <Command.List className="mt-2">
          {results.map(({ href, label, kind }) => (
            <Command.Item
              key={href}
              value={href}
              onSelect={() => go(href)}
              className="flex min-h-8 cursor-pointer items-center justify-between gap-3 rounded-md px-2 py-1 aria-selected:bg-sunken aria-selected:font-medium aria-selected:shadow-[inset_2px_0_var(--color-waiting)]"
            >
              <Name>{label}</Name>
              <Name className="max-w-2/5! shrink-0 text-muted text-xs">{kind}</Name>
            </Command.Item>
          ))}
        </Command.List>
        {isError && <Notice tone="warn">Runs and entries could not be searched.</Notice>}
        {results.length === 0 && !isError && (
          <p className="p-4 text-center text-muted">
            {isLoading ? "Looking…" : "Nothing found. A run is found by the start of its id."}
          </p>
        )}
      </Command>
    </Dialog>
  );
}
