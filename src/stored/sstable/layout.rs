//! Which directories hold live SSTables: `<data>/<keyspace>/<table>-<id>/`. Pure.

use std::path::Path;

use crate::model::{TableId, TableName};

/// Directories inside a table's own whose files are not being served.
const NOT_LIVE: [&str; 5] = ["snapshots", "backups", "tmp", "upload", "pending_delete"];
/// ScyllaDB serves these too: files that await the update of their views, or that failed a scrub.
const LIVE: [&str; 2] = ["staging", "quarantine"];

/// What a directory can be, going by its name and the names above it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// Data, keyspace or table: the user may give any.
    Root,
    /// A keyspace, or a table from before directories had ids.
    KeyspaceOrTable,
    /// Named like something that is not live, which a keyspace is free to be.
    KeyspaceOnly,
    Table,
}

impl Role {
    pub fn of_root(path: &Path) -> Self {
        match without_id(&name_of(path)) {
            Some(_) => Self::Table,
            None => Self::Root,
        }
    }

    /// `None` for an entry that cannot lead to live SSTables.
    pub fn of_child(self, name: &str) -> Option<Self> {
        // Secondary indexes are hidden directories, and repeat their table's timestamps.
        if name.contains('.') || name == "lost+found" {
            return None;
        }
        match (self, NOT_LIVE.contains(&name)) {
            (Self::Table, _) => LIVE.contains(&name).then_some(Self::Table),
            _ if without_id(name).is_some() => Some(Self::Table),
            (Self::Root, true) => Some(Self::KeyspaceOnly),
            (Self::Root, false) => Some(Self::KeyspaceOrTable),
            (Self::KeyspaceOrTable, false) => Some(Self::Table),
            (Self::KeyspaceOrTable, true) | (Self::KeyspaceOnly, _) => None,
        }
    }

    pub fn holds_sstables(self) -> bool {
        self != Self::KeyspaceOnly
    }
}

/// The table whose files lie in this directory, which may be one inside its own.
pub fn table_of(directory: &Path) -> TableName {
    let mut nearby = directory.ancestors().take(3);
    let home = nearby.find(|path| without_id(&name_of(path)).is_some());
    let home = home.unwrap_or(directory);
    let name = name_of(home);
    let keyspace = home.parent().map(name_of).unwrap_or_default();
    TableName::new(keyspace, without_id(&name).unwrap_or(&name))
}

/// The id in the name of a table's own directory.
pub fn id_of(directory: &Path) -> Option<TableId> {
    let name = name_of(directory);
    let id = &name[without_id(&name)?.len() + 1..];
    u128::from_str_radix(id, 16).ok().map(TableId)
}

fn name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}

fn without_id(name: &str) -> Option<&str> {
    let (table, id) = name.rsplit_once('-')?;
    (id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(table)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_ids(path: &str) -> String {
        path.replace("-ID", "-5b608090e03d11ebb4c1d335f841c590")
    }

    fn is_read(root: &str, below: &str) -> bool {
        let root = Role::of_root(Path::new(&with_ids(root)));
        let role = with_ids(below)
            .split_terminator('/')
            .try_fold(root, Role::of_child);
        role.is_some_and(Role::holds_sstables)
    }

    #[test]
    fn live_tables_are_found_from_a_data_keyspace_or_table_directory() {
        for (root, below) in [
            ("data", "shop/orders-ID"),
            ("data", "shop/orders"),
            ("data", "shop/orders-ID/staging"),
            ("data", "shop/orders-ID/quarantine"),
            ("data", "backups/snapshots-ID"),
            ("data/shop", "orders-ID"),
            ("data/shop", "orders"),
            ("data/shop/orders-ID", ""),
        ] {
            assert!(is_read(root, below), "{root} {below}");
        }
    }

    #[test]
    fn files_that_are_not_served_are_skipped_from_any_starting_point() {
        let not_live = ["snapshots/tag", "backups", "upload", ".index", "7.sstable"];
        for table in ["orders-ID", "orders"] {
            for inner in not_live {
                assert!(!is_read("data", &format!("shop/{table}/{inner}")));
                assert!(!is_read("shop", &format!("{table}/{inner}")));
                assert!(!is_read(table, inner), "{table} {inner}");
            }
        }
    }

    #[test]
    fn a_directory_names_its_table() {
        for below in ["orders", "orders-ID", "orders-ID/snapshots/tag"] {
            let table = table_of(&Path::new("/data/shop").join(with_ids(below)));
            assert_eq!(table, TableName::new("shop", "orders"));
        }
    }
}
