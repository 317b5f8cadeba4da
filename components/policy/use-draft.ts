"use client";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useLayoutEffect, useMemo, useState } from "react";
import { usePerson } from "@/components/live/session";
import { callCore } from "@/components/live/use-command";
import { isObject } from "@/lib/base/json";
import type { EditorData } from "@/lib/features/fleet/policies/editor-queries";
import { type Draft, reapply, samePolicy } from "@/lib/rules/policy/draft";
import { withPatch } from "@/lib/rules/policy/patch";
import { formatOfText, formatPolicy, parsePolicyText } from "@/lib/rules/policy/text";
import { draftKey, keepDraft, keptDraft } from "./kept-drafts";

const TYPING_PAUSE_MS = 250;

function readDraft(text: string): Draft | undefined {
  const parsed = parsePolicyText(text);
  if (parsed.faults || !isObject(parsed.value)) return undefined;
  // A pasted file names the version that it was pulled from. Here the screen keeps that itself.
  const { baseVersion, ...draft } = parsed.value;
  return draft;
}

/** The checks live in the core, so it validates. `faults` is undefined until it has seen this very text. */
function useValidation(text: string) {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["policy-check", settled],
    queryFn: () => callCore("POST /v1/policy/check", { body: { text: settled } }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const current = settled === text && !isPlaceholderData && data !== undefined;
  return { faults: data?.faults ?? [], valid: current && data.faults.length === 0, unchecked: error?.message };
}

export type DraftState = ReturnType<typeof useDraft>;

/** The text is the one truth: the form reads and rewrites it. `base` is the version that the edit began from. */
export function useDraft(data: EditorData, patch: Draft | undefined) {
  const { version, policy, inherited } = data;
  const [base, setBase] = useState<{ version: number; policy: Draft }>({ version, policy });
  const [text, setText] = useState(() => formatPolicy(patch ? withPatch(policy, inherited, patch) : policy));
  const [note, setNote] = useState("");
  const draft = useMemo(() => readDraft(text), [text]);
  const changed = !draft || !samePolicy(draft, base.policy);
  const setDraft = (next: Draft) => setText(formatPolicy(next, formatOfText(text)));

  function moveToLatest(next: Draft) {
    setBase({ version, policy });
    setDraft(next);
  }
  const stale = version > base.version;
  // With nothing to lose, the screen follows what others save.
  if (stale && (!changed || samePolicy(draft, policy))) moveToLatest(policy);

  const key = draftKey(usePerson().name, data);
  // Undefined until the browser has looked, since the server draws the screen without knowing.
  const [wasKept, setWasKept] = useState<boolean>();
  useLayoutEffect(() => {
    if (wasKept !== undefined) return;
    const kept = keptDraft(key);
    setWasKept(kept !== undefined);
    if (!kept) return;
    const earlier = readDraft(kept.text);
    const isNewLink = patch && earlier && !samePolicy(patch, kept.patch ?? {});
    setBase(kept.base);
    setNote(kept.note);
    setText(isNewLink ? formatPolicy(reapply(policy, draft, earlier) as Draft) : kept.text);
  });
  if (wasKept && !changed) setWasKept(false);
  const [isSafe, setSafe] = useState(true);
  useEffect(() => {
    if (wasKept !== undefined) setSafe(keepDraft(key, changed ? { base, text, note, patch } : undefined));
  }, [wasKept, key, changed, base, text, note, patch]);

  // Closing the tab would still lose it.
  useEffect(() => {
    if (!changed) return;
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [changed]);

  return {
    base,
    text,
    setText,
    /** Undefined while the text cannot be read. */
    draft,
    setDraft,
    note,
    setNote,
    changed,
    /** It comes from an earlier visit. */
    wasKept,
    /** Whether it would outlast a link. */
    isSafe,
    stale,
    ...useValidation(text),
    saved: setBase,
    discard: () => (stale ? moveToLatest(policy) : setDraft(base.policy)),
    reapply: () => moveToLatest(reapply(base.policy, draft, policy) as Draft),
  };
}
