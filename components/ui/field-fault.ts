import type { Failure } from "@/lib/base/answer-fields";
import { inWordsOf } from "@/lib/base/words";

/** A failure that belongs beside one control of a form. */
export interface FieldFault {
  controlId: string;
  message: string;
}

/** A control answers for the path that is its `data-path` or else its name, and for all below it, such as `tags[2]`. */
export function faultIn(form: HTMLFormElement, failure: Failure): FieldFault | undefined {
  const { path = "" } = failure;
  for (const { control, textContent } of form.querySelectorAll("label")) {
    const own = control?.dataset.path ?? control?.getAttribute("name");
    if (control?.id && own && (path === own || path.startsWith(`${own}.`) || path.startsWith(`${own}[`)))
      return { controlId: control.id, message: inWordsOf(textContent ?? "", failure) };
  }
  return undefined;
}

/** For a path that no control answers for: `scope.maxRuns: must…` becomes "Max runs must…". */
export function withoutPath(failure: Failure): Failure {
  const field = failure.path?.match(/[a-z][\w-]*/gi)?.at(-1);
  if (!field) return failure;
  const words = field.replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return { ...failure, message: inWordsOf(words.charAt(0).toUpperCase() + words.slice(1), failure) };
}
