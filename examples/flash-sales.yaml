# An index with one planned sale and a recurring one. A rush that nobody planned
# adds servers too, up to maxReplicas.
apiVersion: autocomplete-operator.io/v1alpha1
kind: AutocompleteIndex
metadata:
  name: shop
spec:
  postgres:
    urlSecretRef: {name: testbed, key: postgres}
  server:
    replicas: 2
    maxReplicas: 20
  flashSales:
    - name: tet
      start: "2027-02-01T20:00:00+07:00"
      duration: 2h
      replicas: 12
      promote: [iPhone 17]
    - name: noon
      schedule: "0 12 * * 1-5"
      timeZone: Asia/Ho_Chi_Minh
      duration: 1h
      replicas: 6
