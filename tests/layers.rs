//! Holds `src/` to the layers of `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// A module imports only from its own layer and those after it.
const LAYERS: [&[&str]; 6] = [
    &["cli", "daemon", "config"],
    &["web", "view"],
    &["judge", "report"],
    &[
        "node", "probe", "clock", "peers", "tier", "stored", "input", "task", "archive",
    ],
    &["model"],
    &["skew", "label"],
];
const PURE: [&str; 7] = [
    "judge",
    "node",
    "tier",
    "model",
    "skew",
    "label",
    "peers/chooser.rs",
];
const IMPURE: [&str; 11] = [
    "tokio",
    "nix::",
    "libc::",
    "std::fs",
    "std::thread",
    "std::env",
    "tracing",
    "Socket::",
    "Instant::now",
    "SystemTime",
    "rand::rng()",
];

type Graph = BTreeMap<String, BTreeSet<String>>;

/// Each file's path under `src/` and its code, without comments and tests.
fn sources() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = glob::glob(&format!(
        "{}/**/*.rs",
        glob::Pattern::escape(root.to_str().unwrap())
    ));
    let files = files.unwrap().map(Result::unwrap);
    let files = files.filter(|path| {
        !["tests", "tests.rs", "lib.rs", "main.rs"].iter().any(|it| {
            path.strip_prefix(&root)
                .unwrap()
                .iter()
                .any(|part| part == *it)
        })
    });
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code = code
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        (
            path.strip_prefix(&root).unwrap().to_owned(),
            code.collect::<Vec<_>>().join("\n"),
        )
    };
    files.map(read).collect()
}

/// The first names of all paths that start with `prefix`, such as `a` and `c` in `crate::{a::b, c}`.
fn imports(code: &str, prefix: &str) -> BTreeSet<String> {
    let word = |text: &str| -> String {
        let characters = text.trim_start().chars();
        characters
            .take_while(|&c| c.is_alphanumeric() || c == '_')
            .collect()
    };
    let mut names = BTreeSet::new();
    for rest in code.split(prefix).skip(1) {
        names.insert(word(rest));
        let mut depth = 0;
        for (at, character) in rest.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (0, _) => break,
                (1, '{' | ',') => drop(names.insert(word(&rest[at + 1..]))),
                _ => {}
            }
        }
    }
    names.remove("");
    names
}

fn top_module(path: &Path) -> String {
    let first = Path::new(path.iter().next().unwrap());
    first.file_stem().unwrap().to_str().unwrap().to_owned()
}

fn module_graph() -> Graph {
    let mut graph = Graph::new();
    for (path, code) in sources() {
        let module = top_module(&path);
        let others = imports(&code, "crate::")
            .into_iter()
            .filter(|it| *it != module);
        let others: Vec<_> = others.collect();
        graph.entry(module).or_default().extend(others);
    }
    graph
}

/// What is left after removing, again and again, whatever imports nothing that is left.
fn circles(mut graph: Graph) -> Vec<String> {
    let is_leaf =
        |graph: &Graph, name: &String| !graph[name].iter().any(|it| graph.contains_key(it));
    while let Some(leaf) = graph.keys().find(|name| is_leaf(&graph, name)).cloned() {
        graph.remove(&leaf);
    }
    graph.into_keys().collect()
}

#[test]
fn no_module_imports_from_a_layer_above_it() {
    let depth = |module: &str| {
        let depth = LAYERS.iter().position(|layer| layer.contains(&module));
        depth.unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    let graph = module_graph();
    assert_eq!(graph.len(), LAYERS.concat().len());
    for (module, imported) in &graph {
        for other in imported {
            assert!(depth(other) >= depth(module), "{module} imports {other}");
        }
    }
}

#[test]
fn no_modules_and_no_files_of_one_folder_import_each_other() {
    assert_eq!(circles(module_graph()), [""; 0]);
    let siblings = |(path, code): (PathBuf, String)| {
        let name = |path: PathBuf| path.display().to_string();
        let imported = imports(&code, "super::").into_iter();
        let imported = imported
            .map(|it| name(path.with_file_name(it + ".rs")))
            .collect();
        (name(path), imported)
    };
    assert_eq!(
        circles(sources().into_iter().map(siblings).collect()),
        [""; 0]
    );
}

#[test]
fn the_pure_modules_do_no_io() {
    for (path, code) in sources() {
        if PURE.iter().any(|pure| path.starts_with(pure)) {
            let found = IMPURE.iter().find(|&word| code.contains(word));
            assert_eq!(found, None, "in {}", path.display());
        }
    }
}

#[test]
fn imports_and_circles_are_found_however_they_are_written() {
    let code = "use crate::{a::{x, y}, b,\n c::z}; use crate::d::{e, f}; crate::g::h(i, j);";
    assert!(
        imports(code, "crate::")
            .into_iter()
            .eq(["a", "b", "c", "d", "g"])
    );
    let edges = [("a", "b"), ("b", "a"), ("c", "d")];
    let graph = edges.map(|(from, to)| (from.to_owned(), [to.to_owned()].into()));
    assert_eq!(circles(graph.into()), ["a", "b"]);
}
