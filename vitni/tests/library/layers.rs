//! The crate's folders import only downwards, as docs/architecture.md draws them.

use std::{fs, path::Path};

/// From the bottom up. The folders of one layer do not import each other.
const LAYERS: &[&[&str]] = &[
    &["encoding"],
    &["crypto"],
    &["receipt"],
    &["log", "sign"],
    &["verify"],
    &["gateway"],
    &["a2a", "audit", "contract", "mcp"],
    &["bindings"],
];

fn layer_of(folder: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&folder))
}

/// The first name of each path that begins with `crate::`, also inside the braces of a `use`.
fn imports(source: &str) -> Vec<String> {
    let code: String = source.lines().filter_map(|line| line.split("//").next()).collect();
    let first_name = |path: &str| {
        path.trim_start().chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect()
    };
    let mut names: Vec<String> = Vec::new();
    for path in code.split("crate::").skip(1) {
        names.push(first_name(path));
        let mut depth = 0;
        for (at, character) in path.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (0, _) => break,
                (1, '{' | ',') => names.push(first_name(&path[at + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// Describes each import under `path` that `folder` may not make. A name that is no folder comes
/// from the front page, which would hide its layer.
fn upward_imports(folder: &str, path: &Path) -> Vec<String> {
    if path.file_stem().unwrap() == "tests" {
        return Vec::new();
    }
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        return entries.flat_map(|entry| upward_imports(folder, &entry.unwrap().path())).collect();
    }
    let own = layer_of(folder).unwrap_or_else(|| panic!("{folder} is in no layer"));
    (imports(&fs::read_to_string(path).unwrap()).into_iter())
        .filter(|name| name != folder && layer_of(name).is_none_or(|layer| layer >= own))
        .map(|name| format!("{} imports {name}", path.display()))
        .collect()
}

#[test]
fn no_import_points_up() {
    let mut faults = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            faults.extend(upward_imports(path.file_name().unwrap().to_str().unwrap(), &path));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn imports_are_found_in_groups_and_in_expressions() {
    let source = "use crate::{a::{b, c}, d}; // crate::e\nfn f() { crate::g::h({ i }) }";
    assert_eq!(imports(source), ["a", "d", "g"]);
}
