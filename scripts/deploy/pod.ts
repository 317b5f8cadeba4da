// What a kubelet makes of a Deployment: its container, and the addresses of its probes.
import assert from "node:assert/strict";
import { parseAllDocuments } from "yaml";
import { z } from "zod";
import type { Container, Image } from "./container";

const variable = z.object({
  name: z.string(),
  value: z.string().optional(),
  valueFrom: z
    .union([
      z.object({ secretKeyRef: z.object({ key: z.string() }) }).transform((from) => from.secretKeyRef.key),
      z.object({ fieldRef: z.object({ fieldPath: z.string() }) }).transform((from) => from.fieldRef.fieldPath),
    ])
    .optional(),
});
const probe = z.object({ httpGet: z.object({ path: z.string(), port: z.string() }), timeoutSeconds: z.int() });
const container = z.object({
  command: z.array(z.string()).optional(),
  args: z.array(z.string()),
  env: z.array(variable),
  envFrom: z.array(z.unknown()).optional(),
  ports: z.array(z.object({ name: z.string(), containerPort: z.int() })).default([]),
  startupProbe: probe.optional(),
  livenessProbe: probe.optional(),
  readinessProbe: probe.optional(),
  securityContext: z.object({ readOnlyRootFilesystem: z.boolean() }),
  volumeMounts: z.array(z.object({ name: z.string(), mountPath: z.string() })),
});
const podSchema = z.object({
  containers: z.tuple([container]),
  securityContext: z.object({ runAsUser: z.int(), runAsGroup: z.int() }),
  terminationGracePeriodSeconds: z.int().default(30),
  volumes: z.array(z.object({ name: z.string(), persistentVolumeClaim: z.unknown().optional() })),
});

interface Cluster {
  image: Image;
  secret: Record<string, string>;
  /** The folder that stands for the pod's volume claim. */
  claim?: string;
  emptyDir(): string;
}

export function podOf(manifests: string, { image, secret, claim, emptyDir }: Cluster) {
  const deployment = parseAllDocuments(manifests).find((document) => document.get("kind") === "Deployment");
  const { containers, securityContext, volumes, ...pod } = podSchema.parse(deployment?.toJS().spec.template.spec);
  const [spec] = containers;

  const sources: Record<string, string> = { ...secret, "metadata.name": "a-pod", "metadata.namespace": "a-namespace" };
  const env = { ...image.env, ...(spec.envFrom && secret) };
  for (const { name, value = "", valueFrom } of spec.env) {
    env[name] = valueFrom
      ? (sources[valueFrom] ?? assert.fail(`The Secret has no ${valueFrom}.`))
      : value.replaceAll(/\$\$|\$\((\w+)\)/g, (whole, other) => (other ? (env[other] ?? whole) : "$"));
  }
  const folderOf = (name: string) =>
    volumes.find((volume) => volume.name === name)?.persistentVolumeClaim
      ? (claim ?? assert.fail("The pod has a claim."))
      : emptyDir();

  return {
    graceMs: pod.terminationGracePeriodSeconds * 1000,
    container: {
      ...image,
      env,
      user: `${securityContext.runAsUser}:${securityContext.runAsGroup}`,
      command: [...(spec.command ?? image.entrypoint), ...spec.args],
      readOnly: spec.securityContext.readOnlyRootFilesystem,
      mounts: Object.fromEntries(spec.volumeMounts.map(({ name, mountPath }) => [mountPath, folderOf(name)])),
    } satisfies Container,
    async passes(kind: "startupProbe" | "livenessProbe" | "readinessProbe"): Promise<boolean> {
      const { httpGet, timeoutSeconds } = spec[kind] ?? assert.fail(`The pod has no ${kind}.`);
      const port = spec.ports.find(({ name }) => name === httpGet.port)?.containerPort;
      const signal = AbortSignal.timeout(timeoutSeconds * 1000);
      return (await fetch(`http://127.0.0.1:${port}${httpGet.path}`, { signal })).ok;
    },
  };
}
