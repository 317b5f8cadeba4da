{{- if and (eq .Values.store "sqlite") (not .Values.volume.existingClaim) -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "checksix.metadata" . | nindent 2 }}
  annotations:
    # It holds the ledger and its keys, so it outlasts the release.
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ quote .Values.volume.size }} }
{{- end }}
