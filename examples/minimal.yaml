# The smallest index: it needs only PostgreSQL. The operator runs a Redis for it,
# and phrases and events arrive through the admin API.
apiVersion: autocomplete-operator.io/v1alpha1
kind: AutocompleteIndex
metadata:
  name: shop
spec:
  postgres:
    urlSecretRef: {name: testbed, key: postgres}
