{{- $name := include "checksix.name" . }}
{{- $shared := eq .Values.store "postgresql" }}
{{- $claim := .Values.volume.existingClaim | default $name }}
{{- /* An upgrade that forgets its values must not start an empty store, in which nothing is halted. */}}
{{- $store := $shared | ternary "PostgreSQL" (printf "SQLite on the claim %s" $claim) }}
{{- $storeNow := lookup "apps/v1" "Deployment" .Release.Namespace $name | dig "metadata" "annotations" "checksix/store" $store }}
{{- if ne $store $storeNow }}
  {{- fail (printf "This release keeps its store in %s, and these values name %s. Give the values that it was installed with. To change stores, uninstall it, move the store, and install again." $storeNow $store) }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "checksix.metadata" . | nindent 2 }}
  annotations:
    checksix/store: {{ $store | quote }}
spec:
  replicas: {{ include "checksix.replicas" . }}
  strategy:
    {{- if $shared }}
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
    {{- else }}
    type: Recreate
    {{- end }}
  selector:
    matchLabels:
      {{- include "checksix.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "checksix.selector" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      # A Service named checksix-slack would otherwise add variables that look like settings.
      enableServiceLinks: false
      # After draining, requests in flight get five seconds, and the store is closed.
      terminationGracePeriodSeconds: {{ include "checksix.drainSeconds" . | add 20 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # Otherwise each start opens the store and its keys to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: core
          image: {{ .Values.image | quote }}
          args: [serve, --host, {{ .Values.listenOn | quote }}, --port, "4600"]
          ports:
            - { name: http, containerPort: 4600 }
          {{- with .Values.secretName }}
          envFrom:
            - secretRef: { name: {{ quote . }} }
          {{- end }}
          env:
            {{- include "checksix.env" . | trim | nindent 12 }}
          # A core listens only after it has migrated the store, which gets half an hour.
          startupProbe:
            httpGet: { path: /livez, port: http }
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 1800
          # It does not ask the store: a restart mends no database, and forgets halts that could not be recorded.
          livenessProbe:
            httpGet: { path: /livez, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # Nor does this one. While the database is down it would take every core, and so the kill switch, out of the
          # Service. A core that drains has left the Service already, since its pod is being deleted.
          readinessProbe:
            httpGet: { path: /livez, port: http }
            periodSeconds: 3
            timeoutSeconds: 5
            failureThreshold: 2
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: data
          {{- if $shared }}
          emptyDir: {}
          {{- else }}
          persistentVolumeClaim: { claimName: {{ quote $claim }} }
          {{- end }}
        - name: tmp
          emptyDir: {}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
      {{- if $shared }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "checksix.selector" $ | nindent 14 }}
        {{- end }}
      {{- end }}
      {{- range $key, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
