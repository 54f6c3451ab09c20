# shellcheck shell=bash
# PostgreSQL, PgBouncer, Redis and Kafka, on the node's address.

postgres_url=postgres://testbed:testbed@$node_ip:5432/testbed
pgbouncer_url=postgres://testbed:testbed@$node_ip:6432/testbed
redis_url=redis://$node_ip:6379
kafka_address=$node_ip:9092

as_postgres=(setpriv --reuid postgres --regid postgres --clear-groups env --chdir /)

start_postgres() {
  local bin=/usr/lib/postgresql/15/bin home=$state/postgres
  install -d -m 700 -o postgres "$home"
  "${as_postgres[@]}" $bin/initdb --pgdata "$home" --no-sync --encoding UTF8 --locale C.UTF-8 \
    --auth-local trust --auth-host scram-sha-256 >/dev/null
  echo 'host all all all scram-sha-256' >>"$home/pg_hba.conf"
  # Its own IPC namespace and /dev/shm, so that killing it leaks no shared memory.
  daemon postgres unshare --ipc --mount sh -ec 'mount -t tmpfs shm /dev/shm; exec "$@"' sh \
    "${as_postgres[@]}" $bin/postgres -D "$home" -h "$node_ip" -k "$home" -c max_connections=300
  await_daemon postgres $bin/pg_isready --host "$home" --port 5432 --username postgres
  # No superuser, as with a managed database.
  psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 "host=$home port=5432 user=postgres dbname=postgres" <<SQL
CREATE ROLE testbed LOGIN CREATEDB PASSWORD 'testbed';
CREATE DATABASE testbed OWNER testbed;
SQL
  start_pgbouncer
}

start_pgbouncer() {
  echo '"testbed" "testbed"' >"$state/pgbouncer.users"
  cat >"$state/pgbouncer.ini" <<INI
[databases]
* = host=$node_ip port=5432
[pgbouncer]
listen_addr = $node_ip
listen_port = 6432
unix_socket_dir =
auth_type = scram-sha-256
auth_file = $state/pgbouncer.users
pool_mode = transaction
max_client_conn = 300
INI
  daemon pgbouncer "${as_postgres[@]}" /usr/sbin/pgbouncer "$state/pgbouncer.ini"
  await_daemon pgbouncer inside psql --no-psqlrc "$pgbouncer_url" --command 'SELECT 1'
}

start_redis() {
  mkdir "$state/redis"
  daemon redis redis-server --bind "$node_ip" --protected-mode no --dir "$state/redis" --save '' --appendonly no
  await_daemon redis inside redis-cli -e -u "$redis_url" ping
}

start_kafka() {
  local config=$state/kafka/server.properties
  mkdir -p "$state/kafka/tmp"
  cat >"$config" <<PROPERTIES
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:9093
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://$kafka_address,CONTROLLER://127.0.0.1:9093
advertised.listeners=PLAINTEXT://$kafka_address
log.dirs=$state/kafka/data
log.cleaner.dedupe.buffer.size=16777216
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=2
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=2
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
PROPERTIES
  inside kafka-tool kafka.tools.StorageTool format --config "$config" --cluster-id YXV0b2NvbXBsZXRlLWJlZA >/dev/null
  # The compression codecs unpack native libraries into the temporary folder.
  daemon kafka env KAFKA_LOG_LEVEL=INFO JDK_JAVA_OPTIONS="-Djava.io.tmpdir=$state/kafka/tmp" kafka-tool kafka.Kafka "$config"
  await_daemon kafka inside kcat -b "$kafka_address" -L -m 1
}

publish_addresses() {
  inside kubectl create secret generic testbed --from-literal "postgres=$postgres_url" \
    --from-literal "pgbouncer=$pgbouncer_url" --from-literal "redis=$redis_url" \
    --from-literal "kafka=$kafka_address" >/dev/null
}
