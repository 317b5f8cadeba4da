// check-chart.ts runs this, with an empty folder.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startControlPlane } from "./control-plane";
import { CHART, EXAMPLE_AGENT, eventually, ON_A_VOLUME, ON_POSTGRESQL } from "./scenario-parts";

const NEXT_IMAGE = "registry.example.com/checksix:2";

const { helm, kubectl } = await startControlPlane(process.argv[2] ?? assert.fail("Run `npm run check:chart`."));

const inNamespace = (...args: string[]) => kubectl(["-n", "checksix", ...args]).trim();
const read = (object: string, path: string) => inNamespace("get", object, "-o", `jsonpath={${path}}`);
const namesOf = (kinds: string, ...filter: string[]) =>
  inNamespace("get", kinds, ...filter, "-o", "name")
    .split("\n")
    .filter(Boolean);
const deploy = (values: object) =>
  helm(["upgrade", "--install", "checksix", CHART, "-n", "checksix", "-f", "-"], values);
const uninstall = () => helm(["uninstall", "checksix", "-n", "checksix"]);

const podsWith = (...images: string[]) =>
  eventually(() => {
    assert.deepEqual(read("pods", "..containers[*].image").split(" ").filter(Boolean).sort(), images);
    return namesOf("pods");
  });

const readyPods = new Set<string>();

/** Reports new pods as a kubelet would. An old one may go at any moment, so it is left alone. */
function markReady(pods: string[]): void {
  const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
  for (const pod of pods.filter((name) => !readyPods.has(name))) {
    inNamespace("patch", pod, "--subresource=status", "--patch", JSON.stringify({ status }));
    readyPods.add(pod);
  }
}

function evict(pod: string): void {
  const name = pod.replace("pod/", "");
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
  kubectl(["create", "--raw", `/api/v1/namespaces/checksix/pods/${name}/eviction`, "-f", "-"], eviction);
}

const selectedBy = (labels: string) => {
  const pairs = Object.entries(JSON.parse(labels)).map((pair) => pair.join("="));
  return namesOf("pods", "--selector", pairs.join(","));
};

kubectl(["create", "namespace", "checksix"]);
// So a pod appears only if it meets the strictest of Kubernetes' security standards.
kubectl(["label", "namespace", "checksix", "pod-security.kubernetes.io/enforce=restricted"]);
await eventually(() => inNamespace("get", "serviceaccount/default"));

test("unsafe values are refused by name, and install nothing", () => {
  const refusals: [object, RegExp][] = [
    [{}, /image/],
    [{ ...ON_A_VOLUME, replicas: 2 }, /replicas.*want 1.*postgresql/s],
    [{ ...ON_A_VOLUME, replica: 2 }, /'replica' not allowed/],
    [{ ...ON_A_VOLUME, store: "postgresql" }, /secretName/],
    [{ ...ON_A_VOLUME, env: { PGPASSWORD: "in plain sight" } }, /env must not set PGPASSWORD/],
    [{ ...ON_A_VOLUME, ingress: { enabled: true }, publicUrl: "http://checksix.example.com" }, /publicUrl/],
    [{ ...ON_A_VOLUME, singleSignOn: ON_POSTGRESQL.singleSignOn }, /secretName/],
    [{ ...ON_POSTGRESQL, singleSignOn: { ...ON_POSTGRESQL.singleSignOn, groups: {} } }, /groups/],
  ];
  for (const [values, cause] of refusals) assert.throws(() => deploy(values), cause);
  assert.deepEqual(namesOf("deployments,services,pvc"), []);
});

test("one core is replaced and never doubled, and its volume outlasts the release", async () => {
  deploy(ON_A_VOLUME);
  const pods = await podsWith(ON_A_VOLUME.image);
  assert.deepEqual(selectedBy(read("service/checksix", ".spec.selector")), pods);
  assert.deepEqual(namesOf("pdb,secrets,configmaps", "--selector", "owner!=helm"), []);
  const claim = read("pvc/checksix", ".metadata.uid");
  markReady(pods);

  deploy({ image: NEXT_IMAGE });
  await podsWith(NEXT_IMAGE);
  assert.throws(() => deploy(ON_POSTGRESQL), /keeps its store in SQLite/);
  assert.throws(() => deploy({ ...ON_A_VOLUME, volume: { existingClaim: "other" } }), /on the claim other/);

  uninstall();
  await podsWith();
  assert.deepEqual(namesOf("deployments,services,pvc"), ["persistentvolumeclaim/checksix"]);
  deploy(ON_A_VOLUME);
  await podsWith(ON_A_VOLUME.image);
  assert.equal(read("pods", "..claimName"), "checksix");
  assert.equal(read("pvc/checksix", ".metadata.uid"), claim);
  uninstall();
  await podsWith();
  inNamespace("delete", "pvc/checksix");
});

test("cores on PostgreSQL leave one at a time, and nothing touches their Secret", async () => {
  const { image } = ON_POSTGRESQL;
  inNamespace("create", "secret", "generic", "checksix", "--from-literal=CHECKSIX_SECRET=made by its owner");
  const secret = read("secret/checksix", ".metadata.resourceVersion");
  deploy(ON_POSTGRESQL);
  const [first = "", second = ""] = await podsWith(image, image);
  assert.deepEqual(namesOf("pvc,secrets,configmaps", "--selector", "owner!=helm"), ["secret/checksix"]);
  assert.equal(read("ingress/checksix", ".spec.tls[0].hosts[0]"), "checksix.example.com");

  markReady([first, second]);
  await eventually(() => assert.equal(read("pdb/checksix", ".status.disruptionsAllowed"), "1"));
  evict(first);
  assert.throws(() => evict(second), /disruption budget/);
  markReady(await podsWith(image, image));

  // Both old cores stay until a new one is ready.
  deploy({ ...ON_POSTGRESQL, image: NEXT_IMAGE });
  markReady(await podsWith(image, image, NEXT_IMAGE));
  markReady(await podsWith(image, NEXT_IMAGE, NEXT_IMAGE));
  await podsWith(NEXT_IMAGE, NEXT_IMAGE);
  assert.throws(() => deploy({ image: NEXT_IMAGE }), /keeps its store in PostgreSQL/);

  uninstall();
  await podsWith();
  assert.deepEqual(namesOf("deployments,services,ingresses,pdb,pvc,secrets"), ["secret/checksix"]);
  assert.equal(read("secret/checksix", ".metadata.resourceVersion"), secret);
});

test("the example agent is admitted, and its policy names the cores and their port alone", async () => {
  deploy(ON_A_VOLUME);
  const [core = ""] = await podsWith(ON_A_VOLUME.image);
  kubectl(["apply", "--validate=strict", "-f", EXAMPLE_AGENT]);
  await eventually(() => assert.match(kubectl(["-n", "billing-bot", "get", "pods", "-o", "name"]), /billing-bot/));

  const policy = kubectl(["-n", "billing-bot", "get", "networkpolicy/only-checksix", "-o", "jsonpath={.spec}"]);
  const cores = {
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "checksix" } },
    podSelector: { matchLabels: JSON.parse(read("service/checksix", ".spec.selector")) },
  };
  assert.deepEqual(JSON.parse(policy), {
    podSelector: {},
    policyTypes: ["Ingress", "Egress"],
    egress: [{ to: [cores], ports: [{ protocol: "TCP", port: Number(read(core, "..containerPort")) }] }],
  });
});
