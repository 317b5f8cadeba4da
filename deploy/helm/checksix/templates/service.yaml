apiVersion: v1
kind: Service
metadata:
  {{- include "checksix.metadata" . | nindent 2 }}
spec:
  {{- with .Values.service.clusterIP }}
  clusterIP: {{ quote . }}
  {{- end }}
  {{- if eq .Values.store "sqlite" }}
  # There is no other core to turn to, so a new one is reached as soon as it listens, before leases run out.
  publishNotReadyAddresses: true
  {{- end }}
  selector:
    {{- include "checksix.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 4600, targetPort: http }
