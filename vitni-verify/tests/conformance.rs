//! The conformance vectors, through the real binary.

use std::env;

use vitni_conformance::{Implementation, load_folder, run};

fn assert_all_pass(folder: &str) {
    let binary = Implementation::new(env!("CARGO_BIN_EXE_vitni-verify"));
    let report = run(&load_folder(folder).unwrap(), &[binary]).unwrap();
    assert!(report.is_success(), "{report}");
}

#[test]
fn our_vectors_pass() {
    assert_all_pass(concat!(env!("CARGO_MANIFEST_DIR"), "/../conformance/vectors"));
}

#[test]
#[ignore = "needs the published vectors' folder in VITNI_SUITE"]
fn the_published_suite_passes() {
    assert_all_pass(&env::var("VITNI_SUITE").expect("VITNI_SUITE is set"));
}
