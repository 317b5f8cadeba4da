"use client";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useRef } from "react";
import type { Failure } from "@/lib/base/answer-fields";
import { CALL_TIMEOUT_MS, EFFECT_UNKNOWN } from "@/lib/base/call-core";
import { type Result, resultOf } from "@/lib/base/result";
import type { JsonRoute } from "@/lib/http/answers";
import { type Arguments, clientOf } from "@/lib/http/client";

/** A little longer than a call of the core waits, so that the call's own failure is the one shown. */
const ANSWER_TIMEOUT_MS = CALL_TIMEOUT_MS + 1000;

const NO_ANSWER: Failure = {
  status: 503,
  code: "dashboard_unavailable",
  layer: "interface",
  message: "No answer came. Whether this took effect is not known, so reload and look before you try again.",
};

const UNDER_WAY: Failure = { status: 409, code: "under_way", layer: "interface", message: "It is being sent." };

/** The core's own words for these are meant for programs. */
function inPlainWords(failure: Failure): Failure {
  if (failure.code === "unauthenticated")
    return { ...failure, message: "Your sign-in has ended, so this was not done." };
  // Such as a proxy that gave up waiting.
  if (failure.code === "unexpected_answer") return { ...failure, message: `${failure.message} ${EFFECT_UNKNOWN}` };
  return failure;
}

/** Straight from the browser to the core, for what must work when the dashboard's process does not. */
export const callCore = clientOf(() => ({ url: "" }));

export const sendToCore = <Name extends JsonRoute>(name: Name, ...rest: Arguments<Name>) =>
  resultOf(() => callCore(name, ...rest));

/** A server action has no time limit of its own, and on a network that was cut it may never end. */
async function answerTo<Value>(send: () => Promise<Result<Value>>): Promise<Result<Value>> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const silence = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => {
      // Next.js sends no other action until this one ends or the page navigates. This navigates to where we are.
      history.replaceState(null, "", location.href);
      reject();
    }, ANSWER_TIMEOUT_MS);
  });
  try {
    const result = await Promise.race([send(), silence]);
    return result.failure ? { failure: inPlainWords(result.failure) } : result;
  } catch {
    return { failure: NO_ANSWER };
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Runs a server action or `sendToCore`, and then refreshes the screen. `run` always ends, and never rejects. While it
 * is under way, another call sends nothing and fails quietly.
 */
export function useCommand<Input, Value>(command: (input: Input) => Promise<Result<Value>>) {
  const queries = useQueryClient();
  const {
    mutateAsync,
    isPending,
    data,
    reset: resetMutation,
  } = useMutation({
    mutationFn: (input: Input) => answerTo(() => command(input)),
    onSettled: () => void queries.invalidateQueries(),
  });
  // `isPending` changes only with the next render, and a second click can come sooner.
  const underWay = useRef<Promise<Result<Value>>>(undefined);
  async function run(input: Input): Promise<Result<Value>> {
    if (underWay.current) return { failure: UNDER_WAY };
    const sent = mutateAsync(input);
    underWay.current = sent;
    const result = await sent;
    if (underWay.current === sent) underWay.current = undefined;
    return result;
  }
  /** Forgets the last call, even one that is under way, so that the next is sent. */
  function reset() {
    underWay.current = undefined;
    resetMutation();
  }
  return { run, pending: isPending, value: data?.value, failure: data?.failure, reset };
}
