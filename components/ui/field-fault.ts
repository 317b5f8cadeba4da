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
