# The test node. Words in capitals are filled in when it starts.
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: SimpleSnitch
listen_address: 127.0.0.1
rpc_address: 127.0.0.1
storage_port: STORAGE_PORT
native_transport_port: NATIVE_PORT
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters:
      - seeds: 127.0.0.1:STORAGE_PORT
commitlog_sync: periodic
commitlog_sync_period: 10000ms
authenticator: PasswordAuthenticator
authorizer: CassandraAuthorizer
client_encryption_options:
  enabled: true
  optional: true
  ssl_context_factory:
    class_name: org.apache.cassandra.security.PEMBasedSslContextFactory
  keystore: SERVER_PEM
  truststore: CA_PEM
# For a machine that is running many tests at once.
read_request_timeout: 30000ms
range_request_timeout: 30000ms
write_request_timeout: 30000ms
request_timeout: 30000ms
