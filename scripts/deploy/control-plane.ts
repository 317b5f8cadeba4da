// Kubernetes without nodes, on a network of its own: pods are admitted and counted, but none runs.
import { execFileSync, spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { kubernetes } from "./programs";
import { eventually } from "./scenario-parts";

const CONTROLLERS = "deployment,replicaset,disruption,serviceaccount,garbagecollector,pvc-protection";

export async function startControlPlane(folder: string) {
  const file = (name: string, text: string | Buffer) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const key = file("accounts.key", privateKey.export({ type: "pkcs1", format: "pem" }));
  const cluster = { server: "https://127.0.0.1:6443", "certificate-authority": join(folder, "apiserver.crt") };
  const kubeconfig = file(
    "kubeconfig",
    JSON.stringify({
      clusters: [{ name: "check", cluster }],
      users: [{ name: "check", user: { token } }],
      contexts: [{ name: "check", context: { cluster: "check", user: "check" } }],
      "current-context": "check",
    }),
  );
  // Nothing of the caller's, which could name a real cluster.
  const env = { HOME: folder, KUBECONFIG: kubeconfig, NODE_ENV: "test" } as const;
  const serve = (program: Parameters<typeof kubernetes>[0], flags: Record<string, string>) => {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    spawn(kubernetes(program), args, { env, cwd: folder, stdio: "ignore" }).unref();
  };
  const client = (program: "helm" | "kubectl") => (args: string[], input?: object) =>
    execFileSync(kubernetes(program), args, { env, input: JSON.stringify(input), encoding: "utf8", stdio: "pipe" });
  const [helm, kubectl] = [client("helm"), client("kubectl")];

  serve("etcd", { "listen-client-urls": "http://127.0.0.1:2379", "advertise-client-urls": "http://127.0.0.1:2379" });
  serve("kube-apiserver", {
    "etcd-servers": "http://127.0.0.1:2379",
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "endpoint-reconciler-type": "none",
    "service-cluster-ip-range": "10.0.0.0/24",
    "cert-dir": folder,
    "token-auth-file": file("tokens.csv", `${token},check,check,system:masters\n`),
    "authorization-mode": "RBAC",
    "service-account-issuer": cluster.server,
    "service-account-key-file": key,
    "service-account-signing-key-file": key,
  });
  await eventually(() => kubectl(["get", "--raw", "/readyz"]));
  serve("kube-controller-manager", {
    kubeconfig,
    controllers: CONTROLLERS,
    "leader-elect": "false",
    "secure-port": "0",
  });
  return { helm, kubectl };
}
