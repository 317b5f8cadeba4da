"use client";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import type { Failure } from "@/lib/base/answer-fields";
import { type Result, resultOf } from "@/lib/base/result";
import type { JsonRoute } from "@/lib/http/answers";
import { type Arguments, clientOf } from "@/lib/http/client";

const NO_ANSWER: Failure = {
  status: 503,
  code: "dashboard_unavailable",
  layer: "interface",
  message: "The dashboard did not answer. Whether this took effect is not known: reload and look.",
};

/** The core's own words for this are meant for programs. */
const inPlainWords = (failure: Failure | undefined): Failure | undefined =>
  failure?.code === "unauthenticated"
    ? { ...failure, message: "Your sign-in has ended, so this was not done." }
    : failure;

/** Straight from the browser to the core, for what must work when the dashboard's process does not. */
export const callCore = clientOf(() => ({ url: "" }));

export const sendToCore = <Name extends JsonRoute>(name: Name, ...rest: Arguments<Name>) =>
  resultOf(() => callCore(name, ...rest));

/** Runs a server action or `sendToCore`, and then refreshes the screen. `run` never rejects. */
export function useCommand<Input, Value>(command: (input: Input) => Promise<Result<Value>>) {
  const queries = useQueryClient();
  const { mutateAsync, isPending, data, reset } = useMutation({
    mutationFn: (input: Input): Promise<Result<Value>> => command(input).catch(() => ({ failure: NO_ANSWER })),
    onSettled: () => void queries.invalidateQueries(),
  });
  return { run: mutateAsync, pending: isPending, value: data?.value, failure: inPlainWords(data?.failure), reset };
}
