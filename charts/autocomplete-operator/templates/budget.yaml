apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "operator.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "operator.labels" . | nindent 4 }}
spec:
  # One replica may always go, so a lone or broken one does not block a drain.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "operator.selectorLabels" . | nindent 6 }}
