import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import { ChecksixError } from "./errors.js";

const VERSION = "0.1.0";
const MAX_LABEL_LENGTH = 253;
/** As JSON. They travel in the signal's URL, and proxies limit its length. */
const MAX_LABELS_BYTES = 2000;
const LABEL_NAME = /^[A-Za-z0-9][\w./-]{0,62}$/;
const NAMESPACE_FILE = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";

export type Labels = Record<string, string>;

/** What is wrong with them, if anything. */
export function faultIn(labels: Labels): string | undefined {
  for (const [name, value] of Object.entries(labels)) {
    if (!LABEL_NAME.test(name))
      return `${JSON.stringify(name)} is no name for a label. Use up to 63 letters, digits and . _ / -`;
    if (typeof value !== "string" || value.length > MAX_LABEL_LENGTH || /[\p{Cc}\p{Cs}]/u.test(value))
      return `The label ${name} must be one line of text, of at most ${MAX_LABEL_LENGTH} characters.`;
  }
  const tooLong = new TextEncoder().encode(JSON.stringify(labels)).length > MAX_LABELS_BYTES;
  return tooLong ? `The labels must be at most ${MAX_LABELS_BYTES} bytes in all.` : undefined;
}

export function parseLabel(text: string): [name: string, value: string] {
  const split = text.indexOf("=");
  if (split < 0) throw new ChecksixError(`Write the label ${JSON.stringify(text)} as KEY=VALUE.`);
  return [text.slice(0, split).trim(), text.slice(split + 1).trim()];
}

function mountedNamespace(): string | undefined {
  try {
    return readFileSync(NAMESPACE_FILE, "utf8").trim();
  } catch {
    return undefined;
  }
}

/** Where this process is, then CHECKSIX_LABELS, then `own`. The later wins. */
export function labelsOfProcess(own: Labels = {}, env: Partial<Labels> = process.env): Labels {
  const inCluster = Boolean(env.KUBERNETES_SERVICE_HOST);
  const pod = env.POD_NAME || (inCluster && hostname());
  const namespace = env.POD_NAMESPACE || (inCluster && mountedNamespace());
  const given = (env.CHECKSIX_LABELS ?? "").split(",").filter((text) => text.trim() !== "");
  const labels = {
    host: hostname(),
    pid: String(process.pid),
    version: VERSION,
    ...(pod && { pod }),
    ...(namespace && { namespace }),
    ...Object.fromEntries(given.map(parseLabel)),
    ...own,
  };
  const fault = faultIn(labels);
  if (fault) throw new ChecksixError(fault);
  return labels;
}

export const newInstanceName = (): string => `${hostname().slice(0, 100)}-${crypto.randomUUID().slice(0, 8)}`;
