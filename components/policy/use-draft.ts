"use client";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { callCore } from "@/components/live/use-command";
import { isObject } from "@/lib/base/json";
import type { EditorData } from "@/lib/features/fleet/policies/editor-queries";
import { type Draft, reapply, samePolicy } from "@/lib/rules/policy/draft";
import { withPatch } from "@/lib/rules/policy/patch";
import { formatOfText, formatPolicy, parsePolicyText } from "@/lib/rules/policy/text";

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
export function useDraft({ version, policy, inherited }: EditorData, patch: Draft | undefined) {
  const [base, setBase] = useState<{ version: number; policy: Draft }>({ version, policy });
  const [text, setText] = useState(() => formatPolicy(patch ? withPatch(policy, inherited, patch) : policy));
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
    changed,
    stale,
    ...useValidation(text),
    saved: setBase,
    discard: () => (stale ? moveToLatest(policy) : setDraft(base.policy)),
    reapply: () => moveToLatest(reapply(base.policy, draft, policy) as Draft),
  };
}
