# What all test nodes have in common. Words in capitals are filled in when one starts.
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: GossipingPropertyFileSnitch
listen_address: HOST
rpc_address: HOST
storage_port: STORAGE_PORT
native_transport_port: NATIVE_PORT
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters:
      - seeds: SEEDS
commitlog_sync: periodic
commitlog_sync_period: 10000ms
# Or a node whose clock is stepped ahead would take all messages to have expired.
internode_timeout: false
# For a machine that is running many tests at once.
read_request_timeout: 30000ms
range_request_timeout: 30000ms
write_request_timeout: 30000ms
request_timeout: 30000ms
