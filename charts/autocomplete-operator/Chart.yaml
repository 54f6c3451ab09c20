apiVersion: v2
name: autocomplete-operator
description: Runs search suggestion services that are described by AutocompleteIndex resources
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
