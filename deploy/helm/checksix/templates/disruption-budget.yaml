{{- /* Over a single core, a budget would either do nothing or keep its node from ever being drained. */}}
{{- if gt (include "checksix.replicas" . | int) 1 -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "checksix.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "checksix.selector" . | nindent 6 }}
{{- end }}
