//! Limits on input, well above real use. `docs/limits.md` states them.

pub const CONFIG_FILE_BYTES: u64 = 4 << 20;
pub const KEY_FILE_BYTES: u64 = 64 << 10;
pub const DISCOVERY_FILE_BYTES: u64 = 8 << 20;

/// That one file pattern may look at.
pub const DIRECTORY_ENTRIES: usize = 500_000;

/// Enough for the longest list, with a `[[peers.targets]]` table and a zone for each target.
pub const TOML_TABLES: usize = 210_000;
pub const TOML_TOKENS: usize = 1_400_000;

/// Enough for the longest list with a group and several labels for each target.
pub const YAML_NODES: usize = 2_000_000;
pub const YAML_DEPTH: usize = 32;
pub const YAML_ALIASES: usize = 200_000;
/// Those under anchors, which are kept in memory.
pub const YAML_REPEATED_NODES: usize = 250_000;
pub const YAML_TEXT_BYTES: usize = 16 << 20;

/// In the static list, and from each discovery source.
pub const TARGETS: usize = 100_000;
pub const NTP_SERVERS: usize = 64;
/// Each of DNS names, file patterns, Cassandra connections and PostgreSQL connections.
pub const SOURCES: usize = 64;
pub const WEB_ADDRESSES: usize = 16;
pub const NETWORKS: usize = 1_024;

// Each probed peer holds a socket, and a process often gets only 1,024 descriptors.
pub const MESH: usize = 512;
pub const WITNESSES: usize = 128;
