//! The ids of tables, from the names of their directories. These exist before any SSTable does.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::layout::{self, Role};
use super::scanner::spelled_out;
use crate::model::{TableId, TableName};

/// What cannot be listed is passed over: the scan of SSTables reports it.
pub fn table_names(roots: &[PathBuf]) -> HashMap<TableId, TableName> {
    let mut names = HashMap::new();
    for root in roots.iter().filter_map(|root| spelled_out(root).ok()) {
        visit(&root, Role::of_root(&root), &mut names);
    }
    names
}

fn visit(path: &Path, role: Role, names: &mut HashMap<TableId, TableName>) {
    if role == Role::Table {
        return names.extend(layout::id_of(path).map(|id| (id, layout::table_of(path))));
    }
    for entry in fs::read_dir(path).into_iter().flatten().flatten() {
        if let Some(role) = role.of_child(&entry.file_name().to_string_lossy()) {
            visit(&entry.path(), role, names);
        }
    }
}
