//! Running the real program.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

/// A release build of `vitni-verify`: the one that `VITNI_VERIFY` names, or else a fresh one.
pub fn vitni_verify() -> PathBuf {
    if let Some(path) = env::var_os("VITNI_VERIFY") {
        return path.into();
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut build = Command::new(env!("CARGO"));
    build.current_dir(&root).args([
        "build",
        "--quiet",
        "--release",
        "-p",
        "vitni-verify",
        "--target-dir",
        "target",
    ]);
    assert!(build.status().expect("cargo runs").success(), "vitni-verify did not build");
    root.join(format!("target/release/vitni-verify{}", env::consts::EXE_SUFFIX))
}
