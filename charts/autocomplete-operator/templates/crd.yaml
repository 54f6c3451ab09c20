{{- /* A template, because Helm never upgrades what is in a chart's crds folder. */ -}}
{{- if .Values.crd.install }}
{{- $crd := .Files.Get "files/autocompleteindexes.yaml" | fromYaml }}
{{- /* Deleting the definition would delete every index. */}}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{ toYaml $crd }}
{{- end }}
