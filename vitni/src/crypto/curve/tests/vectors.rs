//! Runs the conformance vectors with and without tables. A process that answers one question
//! never earns a table, so the harness alone would leave them untried.

use std::{collections::BTreeSet, env, string::String, sync::Mutex, vec::Vec};
use vitni_conformance::{Vector, load_folder};

use super::{PATHS, earn, has_table};
use crate::{
    contract::{self, Command},
    crypto::{
        PublicKey,
        curve::{Curve, Ed25519, Es256},
        key::Jwk,
    },
    encoding::json::{Document, Node},
};

#[test]
fn our_vectors_pass_on_every_path() {
    pass_on_every_path(concat!(env!("CARGO_MANIFEST_DIR"), "/../conformance/vectors"));
}

#[test]
#[ignore = "needs the published vectors' folder in VITNI_SUITE"]
fn the_published_suite_passes_on_every_path() {
    pass_on_every_path(&env::var("VITNI_SUITE").expect("VITNI_SUITE is set"));
}

fn pass_on_every_path(folder: &str) {
    // The commands use the process's caches, which each test here clears.
    static CACHES: Mutex<()> = Mutex::new(());
    let _guard = CACHES.lock();

    let mut vectors: Vec<_> =
        load_folder(folder).unwrap().into_iter().map(|vector| (keys_of(&vector), vector)).collect();
    // Tables are slow to build, so vectors with the same keys share them.
    vectors.sort_by(|a, b| a.0.cmp(&b.0));
    for path in PATHS {
        let mut with_tables = 0;
        for group in vectors.chunk_by(|a, b| path.is_some() && a.0 == b.0) {
            let keys = &group[0].0;
            with_tables += start_afresh::<Ed25519>(keys, path) + start_afresh::<Es256>(keys, path);
            group.iter().for_each(|(_, vector)| assert_passes(vector, path));
        }
        assert_eq!(with_tables > 0, path.is_some());
    }
}

/// Puts those keys that are on curve `C` on `path`, and says how many now have a table.
fn start_afresh<C: Curve>(keys: &BTreeSet<PublicKey>, path: Option<usize>) -> usize {
    C::cache().clear();
    let keys = keys.iter().filter_map(|key| C::key(&key.0)).filter(|key| C::decode(key).is_some());
    let mut with_tables = 0;
    for key in keys {
        earn(C::cache(), &key, path);
        assert_eq!(has_table(C::cache(), &key), path.is_some());
        with_tables += usize::from(path.is_some());
    }
    with_tables
}

fn assert_passes(vector: &Vector, path: Option<usize>) {
    // A name that is no command is for the binary to answer.
    let Some(command) = Command::from_word(&vector.command) else { return };
    let line = contract::run(command, &vector.stdin, || Some([7; 32])).line + "\n";
    let name = &vector.name;
    match &vector.expected {
        Some(expected) => assert_eq!(line, String::from_utf8_lossy(expected), "{name}, {path:?}"),
        None => assert!(!line.starts_with(r#"{"error""#), "{name}, {path:?}: {line}"),
    }
}

fn keys_of(vector: &Vector) -> BTreeSet<PublicKey> {
    fn collect(node: Node, keys: &mut BTreeSet<PublicKey>) {
        keys.extend(Jwk::read(node).ok().and_then(|jwk| jwk.key()));
        for child in node.items().chain(node.members().map(|(_, value)| value)) {
            collect(child, keys);
        }
    }
    let mut keys = BTreeSet::new();
    if let Ok(input) = Document::parse(&vector.stdin) {
        collect(input.root(), &mut keys);
    }
    keys
}
