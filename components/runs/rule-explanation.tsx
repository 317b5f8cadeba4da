import { Link } from "@/components/ui/link";
import { runPath } from "@/components/ui/links";
import { Name, Sentence } from "@/components/ui/text";
import type { Explanation } from "@/lib/rules/answers";

/** Why a rule was broken: the part at fault, the values that it saw, and the earlier calls that they came from. */
export function RuleExplanation({ explanation: { part, why, values, calls } }: { explanation: Explanation }) {
  return (
    <dl className="my-1 grid grid-cols-[auto_minmax(0,1fr)] gap-x-3 gap-y-1 rounded-md bg-sunken px-3 py-2 text-xs [&>dt]:text-muted">
      <dt>Needed</dt>
      <dd>
        <Sentence className="font-mono">{part}</Sentence>
      </dd>
      {why && (
        <>
          <dt>But</dt>
          <dd>
            <Sentence>{why}</Sentence>
          </dd>
        </>
      )}
      {values.length > 0 && (
        <>
          <dt>Saw</dt>
          <dd>
            {values.map(({ name, value }) => (
              <p key={name}>
                <Sentence className="font-mono text-muted">{name}</Sentence> was{" "}
                <Sentence className="font-mono">{value}</Sentence>
              </p>
            ))}
          </dd>
        </>
      )}
      {calls.length > 0 && (
        <>
          <dt>Earlier</dt>
          <dd className="flex flex-wrap gap-x-3">
            {calls.map(({ seq, runId = seq, tool }) => (
              <Link key={seq} href={runPath(runId, seq)} className="link min-w-0 max-w-full">
                <Name>{tool}</Name> #{seq}
              </Link>
            ))}
          </dd>
        </>
      )}
    </dl>
  );
}
