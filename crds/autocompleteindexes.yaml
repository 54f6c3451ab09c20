# Generated from operator/src/resource by: UPDATE_CRD=1 cargo test -p autocomplete-operator crd
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: autocompleteindexes.autocomplete-operator.io
spec:
  group: autocomplete-operator.io
  names:
    kind: AutocompleteIndex
    plural: autocompleteindexes
    shortNames:
    - aci
    singular: autocompleteindex
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.index.activeVersion
      name: Version
      type: integer
    - jsonPath: .status.index.phrases
      name: Phrases
      type: integer
    - jsonPath: .status.server.readyReplicas
      name: Servers
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A search suggestion service that learns from a shop's catalog and searches.
        properties:
          spec:
            description: The service that is wanted. Only postgres is required.
            properties:
              aggregator:
                default:
                  podTemplate: {}
                  replicas: 1
                  resources: {}
                description: The pods that take in events and serve the admin API.
                properties:
                  podTemplate:
                    default: {}
                    description: >-
                      A pod template that is merged over the generated one, containers by name. It
                      cannot change selector labels.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  replicas:
                    default: 1
                    description: How many aggregators run.
                    format: int32
                    maximum: 100.0
                    minimum: 1.0
                    type: integer
                  resources:
                    default: {}
                    description: >-
                      The container's compute resources. CPU or memory with neither a request nor a
                      limit gets a small request.
                    properties:
                      limits:
                        additionalProperties:
                          pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        description: The most that the container may use, by resource name.
                        type: object
                      requests:
                        additionalProperties:
                          pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        description: What the container is sure to get, by resource name.
                        type: object
                    type: object
                type: object
              blocklist:
                default: []
                description: Terms that are never suggested. They add to those blocked through the admin API.
                items:
                  description: A word or phrase that hides every suggestion that holds it.
                  properties:
                    anyMarks:
                      default: false
                      description: Hide the words whatever marks they carry.
                      type: boolean
                    except:
                      default: []
                      description: Longer phrases in which the term is harmless.
                      items:
                        maxLength: 200
                        minLength: 1
                        type: string
                      maxItems: 100
                      type: array
                    term:
                      description: The words to hide. They match as whole words, with the same marks.
                      maxLength: 200
                      minLength: 1
                      type: string
                  required:
                  - term
                  type: object
                maxItems: 10000
                type: array
              catalog:
                default:
                  ignore: []
                  maxNameLength: 60
                  suggest:
                  - Name
                  - Brand
                  - Category
                description: What products contribute to the suggestions. A change starts a rebuild.
                properties:
                  ignore:
                    default: []
                    description: Names, brands and categories that are not worth suggesting, such as OEM.
                    items:
                      maxLength: 100
                      minLength: 1
                      type: string
                    maxItems: 500
                    type: array
                  maxNameLength:
                    default: 60
                    description: Product names with more characters than this are cut at a word.
                    maximum: 1000.0
                    minimum: 10.0
                    type: integer
                  suggest:
                    default:
                    - Name
                    - Brand
                    - Category
                    description: Which of a product's fields are suggested.
                    items:
                      enum:
                      - Name
                      - Brand
                      - Category
                      type: string
                    maxItems: 3
                    type: array
                type: object
              deletionPolicy:
                default: Retain
                description: >-
                  Whether deleting the resource keeps its PostgreSQL data (Retain) or drops it
                  (Delete). Redis keys go either way.
                enum:
                - Retain
                - Delete
                type: string
              flashSales:
                default: []
                description: >-
                  Planned rushes of traffic. Where they overlap, the one with more replicas
                  counts.
                items:
                  properties:
                    duration:
                      description: How long the sale lasts from each start.
                      maxLength: 32
                      pattern: >-
                        ^([0-9]{1,6}(ms|s|m|h|d|w))*[1-9][0-9]{0,5}(ms|s|m|h|d|w)([0-9]{1,6}(ms|s|m|h|d|w))*$
                      type: string
                    lead:
                      default: 10m
                      description: How long before the start the servers are added and rebuilds begin to wait.
                      maxLength: 32
                      pattern: ^([0-9]{1,6}(ms|s|m|h|d|w))+$
                      type: string
                      x-kubernetes-validations:
                      - message: lead may be at most 24h
                        rule: self == '1d' || !self.matches('[dw]') && duration(self) <= duration('24h')
                    name:
                      description: What status and events call the sale.
                      maxLength: 63
                      pattern: ^[a-zA-Z0-9]([-._a-zA-Z0-9]*[a-zA-Z0-9])?$
                      type: string
                    promote:
                      default: []
                      description: Phrases that rank first, in this order, from the start to the end.
                      items:
                        maxLength: 200
                        pattern: ^[^\x00-\x1f]+$
                        type: string
                      maxItems: 50
                      type: array
                    replicas:
                      description: The fewest servers from the lead to the end. server.maxReplicas does not cap it.
                      format: int32
                      maximum: 1000.0
                      minimum: 1.0
                      type: integer
                    schedule:
                      description: When a recurring sale starts, as five cron fields.
                      maxLength: 200
                      type: string
                      x-kubernetes-validations:
                      - message: schedule must be five cron fields, such as '0 12 * * *'
                        rule: self.matches('^(@[a-z]+|[^ ]+( +[^ ]+){4})$')
                    start:
                      description: When a one-off sale starts, with its offset, such as 2027-02-01T20:00:00+07:00.
                      format: date-time
                      maxLength: 64
                      type: string
                    timeZone:
                      description: The schedule's time zone, such as Asia/Ho_Chi_Minh. If absent, UTC.
                      maxLength: 64
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: timeZone must be an IANA name, such as Asia/Ho_Chi_Minh
                        rule: >-
                          self.matches('^[A-Za-z]') && timestamp('2000-01-01T00:00:00Z').getHours(self)
                          >= 0
                  required:
                  - duration
                  - name
                  - replicas
                  type: object
                  x-kubernetes-validations:
                  - message: a flash sale needs either start or schedule, and not both
                    rule: has(self.start) != has(self.schedule)
                  - message: timeZone goes with schedule; start has its own offset
                    rule: has(self.schedule) || !has(self.timeZone)
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              image:
                default: ""
                description: The image of the servers, aggregators and Jobs. If empty, the operator's own.
                maxLength: 512
                type: string
              index:
                default:
                  matchInside: true
                  maxPhrases: 5000000
                  placement: Pod
                description: How phrases are indexed and matched. A change starts a rebuild.
                properties:
                  anyWordOrder:
                    description: >-
                      Whether words are tried in any order when nothing else matches. If absent, on
                      with placement Pod. Redis cannot.
                    type: boolean
                  matchInside:
                    default: true
                    description: "Whether a query may match from a later word: \"thun\" finds \"Áo thun\"."
                    type: boolean
                  maxPhrases:
                    default: 5000000
                    description: >-
                      How many of the most popular phrases are kept. Status says when the limit drops
                      some.
                    maximum: 100000000.0
                    minimum: 1.0
                    type: integer
                  placement:
                    default: Pod
                    description: >-
                      Where lookups happen. With Pod, each server holds the whole index in memory.
                      With Redis, servers stay small and read each prefix's best phrases from Redis.
                    enum:
                    - Pod
                    - Redis
                    type: string
                  typoTolerance:
                    description: "Whether typos are forgiven when nothing else matches: \"ao thn\" finds \"Áo thun\". If absent, on with placement Pod. Redis cannot."
                    type: boolean
                type: object
                x-kubernetes-validations:
                - message: >-
                    anyWordOrder needs placement Pod, because Redis finds phrases only by prefix;
                    remove it or set it to false
                  rule: self.placement != 'Redis' || !has(self.anyWordOrder) || !self.anyWordOrder
                - message: >-
                    typoTolerance needs placement Pod, because Redis finds phrases only by prefix;
                    remove it or set it to false
                  rule: self.placement != 'Redis' || !has(self.typoTolerance) || !self.typoTolerance
              kafka:
                description: The Kafka topics to learn from. If absent, events arrive over HTTP only.
                properties:
                  brokers:
                    description: The brokers to ask first, each as host:port.
                    items:
                      maxLength: 300
                      minLength: 1
                      type: string
                    maxItems: 50
                    minItems: 1
                    type: array
                  caSecretRef:
                    description: The certificate authority to trust, in PEM.
                    properties:
                      key:
                        description: The key in that Secret.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: A Secret in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  config:
                    additionalProperties:
                      type: string
                    default: {}
                    description: librdkafka properties, such as security.protocol and sasl.username.
                    maxProperties: 100
                    type: object
                    x-kubernetes-validations:
                    - message: "these properties are reserved: auto.commit.enable, auto.offset.reset, bootstrap.servers, enable.auto.commit, enable.auto.offset.store, enable.partition.eof, group.id, group.protocol, metadata.broker.list, offset.store.method, partition.assignment.strategy, plugin.library.paths, sasl.kerberos.kinit.cmd, sasl.password, ssl.engine.location, ssl.providers, topic.auto.commit.enable, topic.auto.offset.reset, topic.enable.auto.commit, topic.offset.store.method"
                      rule: "[\"auto.commit.enable\",\"auto.offset.reset\",\"bootstrap.servers\",\"enable.auto.commit\",\"enable.auto.offset.store\",\"enable.partition.eof\",\"group.id\",\"group.protocol\",\"metadata.broker.list\",\"offset.store.method\",\"partition.assignment.strategy\",\"plugin.library.paths\",\"sasl.kerberos.kinit.cmd\",\"sasl.password\",\"ssl.engine.location\",\"ssl.providers\",\"topic.auto.commit.enable\",\"topic.auto.offset.reset\",\"topic.enable.auto.commit\",\"topic.offset.store.method\"].all(property, !(property in self))"
                  groupId:
                    description: The consumer group. If absent, autocomplete.NAMESPACE.NAME.
                    maxLength: 249
                    minLength: 1
                    type: string
                  passwordSecretRef:
                    description: The SASL password.
                    properties:
                      key:
                        description: The key in that Secret.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: A Secret in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  product:
                    default:
                      fields:
                        brand: /brand
                        category: /category
                        deleted: /deleted
                        id: /id
                        name: /name
                        weight: /weight
                      startFrom: Earliest
                      topic: product-events
                    description: The topic of product changes.
                    properties:
                      fields:
                        default:
                          brand: /brand
                          category: /category
                          deleted: /deleted
                          id: /id
                          name: /name
                          weight: /weight
                        description: Where each value is in a JSON record, as JSON pointers.
                        properties:
                          brand:
                            default: /brand
                            description: The product's brand.
                            maxLength: 200
                            pattern: ^/
                            type: string
                          category:
                            default: /category
                            description: The product's category.
                            maxLength: 200
                            pattern: ^/
                            type: string
                          deleted:
                            default: /deleted
                            description: A value that is true when the product is gone.
                            maxLength: 200
                            pattern: ^/
                            type: string
                          id:
                            default: /id
                            description: The product's id. Without one, the record's key is used.
                            maxLength: 200
                            pattern: ^/
                            type: string
                          name:
                            default: /name
                            description: The product's name.
                            maxLength: 200
                            pattern: ^/
                            type: string
                          weight:
                            default: /weight
                            description: How much the product adds to the popularity of its name, brand and category.
                            maxLength: 200
                            pattern: ^/
                            type: string
                        type: object
                      startFrom:
                        default: Earliest
                        description: Where to begin the first time that this index reads the topic.
                        enum:
                        - Earliest
                        - Latest
                        type: string
                      topic:
                        default: product-events
                        description: The topic's name. An empty name turns it off.
                        maxLength: 249
                        pattern: ^[a-zA-Z0-9._-]*$
                        type: string
                    type: object
                  search:
                    default:
                      fields:
                        query: /query
                        results: /results
                        user: /user
                      startFrom: Earliest
                      topic: search-events
                    description: The topic of shoppers' searches.
                    properties:
                      fields:
                        default:
                          query: /query
                          results: /results
                          user: /user
                        description: Where each value is in a JSON record, as JSON pointers.
                        properties:
                          query:
                            default: /query
                            description: What the shopper searched for.
                            maxLength: 200
                            pattern: ^/
                            type: string
                          results:
                            default: /results
                            description: How many results the search had.
                            maxLength: 200
                            pattern: ^/
                            type: string
                          user:
                            default: /user
                            description: Who searched.
                            maxLength: 200
                            pattern: ^/
                            type: string
                        type: object
                      startFrom:
                        default: Earliest
                        description: Where to begin the first time that this index reads the topic.
                        enum:
                        - Earliest
                        - Latest
                        type: string
                      topic:
                        default: search-events
                        description: The topic's name. An empty name turns it off.
                        maxLength: 249
                        pattern: ^[a-zA-Z0-9._-]*$
                        type: string
                    type: object
                required:
                - brokers
                type: object
                x-kubernetes-validations:
                - message: search.topic and product.topic must differ
                  rule: self.search.topic == '' || self.search.topic != self.product.topic
              learning:
                default:
                  flushInterval: 5s
                  halfLife: 14d
                  minSearchers: 5
                description: How searches become suggestions.
                properties:
                  flushInterval:
                    default: 5s
                    description: How long events from Kafka are gathered before they are committed.
                    maxLength: 32
                    pattern: >-
                      ^([0-9]{1,6}(ms|s|m|h|d|w))*[1-9][0-9]{0,5}(ms|s|m|h|d|w)([0-9]{1,6}(ms|s|m|h|d|w))*$
                    type: string
                    x-kubernetes-validations:
                    - message: flushInterval may be at most 1m
                      rule: "!self.matches('[dw]') && duration(self) <= duration('1m')"
                  halfLife:
                    default: 14d
                    description: The time in which a search loses half its worth. A change starts a rebuild.
                    maxLength: 32
                    pattern: >-
                      ^([0-9]{1,6}(ms|s|m|h|d|w))*[1-9][0-9]{0,5}(ms|s|m|h|d|w)([0-9]{1,6}(ms|s|m|h|d|w))*$
                    type: string
                    x-kubernetes-validations:
                    - message: halfLife must be at least 1m
                      rule: self.matches('[1-9][0-9]*[dw]') || duration(self) >= duration('1m')
                  minSearchers:
                    default: 5
                    description: How many different users must make a search before it is suggested.
                    maximum: 1000.0
                    minimum: 1.0
                    type: integer
                type: object
              paused:
                default: false
                description: >-
                  Stops rebuilds, scaling and changes to children. Status, blocked terms and
                  promotions stay current.
                type: boolean
              postgres:
                description: The PostgreSQL database that holds the phrases. Many indexes can share one.
                properties:
                  caSecretRef:
                    description: The certificate authority to trust, in PEM.
                    properties:
                      key:
                        description: The key in that Secret.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: A Secret in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  urlSecretRef:
                    description: The connection URL, with its password.
                    properties:
                      key:
                        description: The key in that Secret.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: A Secret in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - key
                    - name
                    type: object
                required:
                - urlSecretRef
                type: object
              rebuild:
                default:
                  checks: []
                  minPhrasePercent: 80
                  podTemplate: {}
                  resources: {}
                  schedule: 0 3 * * *
                  timeZone: UTC
                  trigger: ""
                description: When a new version of the index is built, and what it must pass to go live.
                properties:
                  checks:
                    default: []
                    description: Queries that a new version must answer before it replaces the live one.
                    items:
                      description: A query that a new version must answer well before it goes live.
                      properties:
                        expect:
                          description: A phrase that must be among the ten suggestions.
                          maxLength: 200
                          minLength: 1
                          type: string
                        query:
                          description: What a shopper types.
                          maxLength: 200
                          minLength: 1
                          type: string
                      required:
                      - expect
                      - query
                      type: object
                    maxItems: 100
                    type: array
                  minPhrasePercent:
                    default: 80
                    description: >-
                      A new version fails with fewer than this share of the live version's phrases.
                      Lower it to accept a shrink.
                    maximum: 100.0
                    minimum: 0.0
                    type: integer
                  podTemplate:
                    default: {}
                    description: >-
                      A pod template that is merged over the generated one, containers by name. It
                      cannot change selector labels.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  resources:
                    default: {}
                    description: >-
                      The container's compute resources. CPU or memory with neither a request nor a
                      limit gets a small request.
                    properties:
                      limits:
                        additionalProperties:
                          pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        description: The most that the container may use, by resource name.
                        type: object
                      requests:
                        additionalProperties:
                          pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        description: What the container is sure to get, by resource name.
                        type: object
                    type: object
                  schedule:
                    default: 0 3 * * *
                    description: When to rebuild, as five cron fields. An empty schedule turns it off.
                    maxLength: 200
                    type: string
                    x-kubernetes-validations:
                    - message: schedule must be five cron fields, such as '0 3 * * *', or empty
                      rule: self.matches('^(|@[a-z]+|[^ ]+( +[^ ]+){4})$')
                  timeZone:
                    default: UTC
                    description: The schedule's time zone, such as Asia/Ho_Chi_Minh.
                    maxLength: 64
                    minLength: 1
                    type: string
                  trigger:
                    default: ""
                    description: Any new value starts a rebuild.
                    maxLength: 200
                    type: string
                type: object
              redis:
                description: >-
                  The Redis that carries the index to the servers. If absent, the operator runs a
                  disposable one.
                properties:
                  caSecretRef:
                    description: The certificate authority to trust, in PEM.
                    properties:
                      key:
                        description: The key in that Secret.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: A Secret in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  cluster:
                    default: false
                    description: >-
                      Whether it is a Redis Cluster. The Secret may then hold the URLs of several
                      nodes, separated by white space.
                    type: boolean
                  urlSecretRef:
                    description: The connection URL, with its password.
                    properties:
                      key:
                        description: The key in that Secret.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      name:
                        description: A Secret in the same namespace.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - key
                    - name
                    type: object
                required:
                - urlSecretRef
                type: object
              server:
                default:
                  allowedOrigins: []
                  maxReplicas: 20
                  podTemplate: {}
                  replicas: 2
                  requestsPerSecondPerReplica: 5000
                  resources: {}
                  scaleDownAfter: 5m
                description: The pods that answer shoppers.
                properties:
                  allowedOrigins:
                    default: []
                    description: >-
                      The origins whose pages may call the read API (CORS), such as
                      https://shop.example.
                    items:
                      maxLength: 300
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                  maxReplicas:
                    default: 20
                    description: >-
                      The most servers that traffic can call for. It caps neither replicas nor a
                      flash sale.
                    format: int32
                    maximum: 1000.0
                    minimum: 1.0
                    type: integer
                  podTemplate:
                    default: {}
                    description: >-
                      A pod template that is merged over the generated one, containers by name. It
                      cannot change selector labels.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  replicas:
                    default: 2
                    description: The fewest servers that run. The scale subresource points here.
                    format: int32
                    maximum: 1000.0
                    minimum: 1.0
                    type: integer
                  requestsPerSecondPerReplica:
                    default: 5000
                    description: >-
                      What one server should carry at most. Servers are added to keep each near 80%
                      of it. 0 turns that off.
                    maximum: 10000000.0
                    minimum: 0.0
                    type: integer
                  resources:
                    default: {}
                    description: >-
                      The container's compute resources. CPU or memory with neither a request nor a
                      limit gets a small request.
                    properties:
                      limits:
                        additionalProperties:
                          pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        description: The most that the container may use, by resource name.
                        type: object
                      requests:
                        additionalProperties:
                          pattern: ^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        description: What the container is sure to get, by resource name.
                        type: object
                    type: object
                  scaleDownAfter:
                    default: 5m
                    description: >-
                      How long traffic must stay lower before the servers that it called for are
                      removed.
                    maxLength: 32
                    pattern: >-
                      ^([0-9]{1,6}(ms|s|m|h|d|w))*[1-9][0-9]{0,5}(ms|s|m|h|d|w)([0-9]{1,6}(ms|s|m|h|d|w))*$
                    type: string
                    x-kubernetes-validations:
                    - message: scaleDownAfter must be from 5s to 24h
                      rule: >-
                        self == '1d' || !self.matches('[dw]') && duration(self) >= duration('5s') &&
                        duration(self) <= duration('24h')
                type: object
            required:
            - postgres
            type: object
          status:
            default:
              observedGeneration: -1
            description: What the operator last saw.
            properties:
              blocklistDigest:
                description: Identifies the terms of spec.blocklist that were last stored.
                type: string
              cleanupStartedAt:
                description: When the operator began to clean up after the deleted resource.
                format: date-time
                type: string
              conditions:
                description: Ready, Reconciling, Stalled and Degraded.
                items:
                  description: >-
                    Condition contains details for one aspect of the current state of this API
                    Resource.
                  properties:
                    lastTransitionTime:
                      description: >-
                        lastTransitionTime is the last time the condition transitioned from one status
                        to another. This should be when the underlying condition changed.  If that is not
                        known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: >-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      type: string
                    observedGeneration:
                      description: >-
                        observedGeneration represents the .metadata.generation that the condition was
                        set based upon. For instance, if .metadata.generation is currently 12, but the
                        .status.conditions[x].observedGeneration is 9, the condition is out of date with
                        respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: >-
                        reason contains a programmatic identifier indicating the reason for the
                        condition's last transition. Producers of specific condition types may define expected
                        values and meanings for this field, and whether the values are considered a
                        guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              flashSales:
                description: The current or next window of each flash sale that has one.
                items:
                  properties:
                    end:
                      description: When it ends.
                      format: date-time
                      type: string
                    name:
                      description: The sale's name.
                      type: string
                    start:
                      description: When this window starts. Its servers are added one lead earlier.
                      format: date-time
                      type: string
                  required:
                  - end
                  - name
                  - start
                  type: object
                type: array
              index:
                description: The live version. Absent until there is one.
                properties:
                  activeVersion:
                    description: The version's number.
                    minimum: 0.0
                    type: integer
                  digest:
                    description: Identifies the settings and the trigger that the version was built with.
                    type: string
                  droppedPhrases:
                    description: How many phrases maxPhrases left out of the version.
                    minimum: 0.0
                    type: integer
                  phrases:
                    description: How many phrases the servers hold now.
                    minimum: 0.0
                    type: integer
                required:
                - activeVersion
                - digest
                - droppedPhrases
                - phrases
                type: object
              observedGeneration:
                default: -1
                description: >-
                  The generation of the spec that this status describes, or -1 before the
                  operator has seen any.
                format: int64
                type: integer
              rebuild:
                description: The rebuild under way, or the last one.
                properties:
                  canary:
                    description: The server that loads the version before the others do.
                    type: string
                  cause:
                    description: Why it began.
                    enum:
                    - FirstBuild
                    - SpecChanged
                    - Triggered
                    - Scheduled
                    - Repair
                    - DatabaseChanged
                    - Upkeep
                    - null
                    type: string
                  digest:
                    description: >-
                      Identifies the parts of the spec that decide the outcome. A change supersedes
                      the rebuild.
                    type: string
                  failures:
                    description: How many builds in a row failed or were lost.
                    minimum: 0.0
                    type: integer
                  highestVersion:
                    description: The highest version number used so far.
                    minimum: 0.0
                    type: integer
                  message:
                    description: What is happening, or why it failed.
                    type: string
                  outOfMemoryAt:
                    description: >-
                      When a trial of this spec ran out of memory. Only an edit or the schedule tries
                      it again.
                    format: date-time
                    type: string
                  phase:
                    description: How far the rebuild has come.
                    enum:
                    - Waiting
                    - Building
                    - Verifying
                    - Switching
                    - Succeeded
                    - Failed
                    type: string
                  refused:
                    description: >-
                      Whether the version failed its verification or its trial. A Job that failed may
                      only have met an outage.
                    type: boolean
                  retryAt:
                    description: When the next build begins, unless the spec changes first.
                    format: date-time
                    type: string
                  since:
                    description: When it entered this phase.
                    format: date-time
                    type: string
                  startedAt:
                    description: When its build began.
                    format: date-time
                    type: string
                  trialStartedAt:
                    description: When that trial began.
                    format: date-time
                    type: string
                  trigger:
                    description: The value of spec.rebuild.trigger that it answers.
                    type: string
                  version:
                    description: The version that it makes. Absent while it waits.
                    minimum: 0.0
                    type: integer
                required:
                - digest
                - failures
                - highestVersion
                - message
                - phase
                - since
                - trigger
                type: object
              server:
                description: The pods that answer shoppers.
                properties:
                  cause:
                    default: Floor
                    description: What called for that many.
                    enum:
                    - Floor
                    - FlashSale
                    - Traffic
                    type: string
                  desiredReplicas:
                    description: How many are wanted.
                    format: int32
                    type: integer
                  flashSale:
                    description: The sale that called for them, if one did.
                    type: string
                  readyReplicas:
                    description: How many of them are ready.
                    format: int32
                    type: integer
                  reason:
                    description: Why that many are wanted.
                    type: string
                  replicas:
                    description: How many servers exist.
                    format: int32
                    type: integer
                  selector:
                    description: The servers' label selector, for autoscalers.
                    type: string
                required:
                - desiredReplicas
                - readyReplicas
                - reason
                - replicas
                - selector
                type: object
              url:
                description: The read API's address inside the cluster.
                type: string
            type: object
        required:
        - spec
        title: AutocompleteIndex
        type: object
        x-kubernetes-validations:
        - message: "the name must suit a Service: lower-case letters, digits and '-', starting with a letter"
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
        - message: the name may have at most 46 characters, so that its children's names fit
          rule: self.metadata.name.size() <= 46
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.server.selector
        specReplicasPath: .spec.server.replicas
        statusReplicasPath: .status.server.replicas
      status: {}
