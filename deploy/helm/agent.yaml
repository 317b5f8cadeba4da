# An agent under `checksix run`, whose only way out is Checksix. It expects the release `checksix` in the namespace
# `checksix`. docs/kubernetes.md says how to make its Secret, and what the policy leaves open.
apiVersion: v1
kind: Namespace
metadata:
  name: billing-bot
  labels:
    # Among other things, this refuses a pod on the node's own network, which no network policy binds.
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-checksix
  namespace: billing-bot
spec:
  podSelector: {}
  # Nothing may connect to the agent either, since its answers would be a way out.
  policyTypes: [Ingress, Egress]
  # There is no rule for DNS. The cluster's resolver passes any name on to the internet, and a name can carry data.
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: checksix
          podSelector:
            matchLabels:
              app.kubernetes.io/name: checksix
              app.kubernetes.io/instance: checksix
      ports:
        - { protocol: TCP, port: 4600 }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing-bot
  namespace: billing-bot
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: billing-bot }
  template:
    metadata:
      labels: { app.kubernetes.io/name: billing-bot }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Nothing listens there, so a lookup fails at once and never leaves the pod.
      dnsPolicy: None
      dnsConfig: { nameservers: [127.0.0.1] }
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: agent
          # Checksix's image, with your program added in /agent.
          image: registry.example.com/billing-bot:1
          # The wrapper is the first process, so the program cannot kill it and live on. With --restart it waits out a
          # halt, where Kubernetes would back off for minutes.
          command: [checksix, run, --restart, --]
          args: [node, /agent/main.js]
          env:
            # The IP address of Checksix's Service, as there is no DNS.
            - name: CHECKSIX_URL
              valueFrom:
                secretKeyRef: { name: billing-bot, key: CHECKSIX_URL }
            - name: CHECKSIX_KEY
              valueFrom:
                secretKeyRef: { name: billing-bot, key: CHECKSIX_KEY }
            # The model is reached through Checksix, which holds the provider's key.
            - name: OPENAI_BASE_URL
              value: $(CHECKSIX_URL)/proxy/openai/v1
            - name: OPENAI_API_KEY
              value: $(CHECKSIX_KEY)
            # Receipts show these.
            - name: POD_NAME
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: { fieldPath: metadata.namespace }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp
          emptyDir: {}
