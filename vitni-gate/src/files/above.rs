//! The files above a project that count as its own.
//!
//! Tools look for their settings in every folder up to the top, so in a monorepo a `pytest.ini` or a
//! `.cargo/config.toml` above the project can disable its tests. Nobody can list all such names, so
//! every file in those places counts, but for a few that cannot be a tool's settings.

use crate::{config, rules::IGNORE_FILE};

/// An ignore file's effect shows in the paths that it hides, and a `vitni.toml` is another project's.
const HARMLESS_NAMES: [&str; 3] = [IGNORE_FILE, config::FILE_NAME, "LICENSE"];
const HARMLESS_ENDINGS: [&str; 2] = [".md", ".rst"];

/// Whether a path may be a tool's settings, or a folder of them, above the project at `prefix`. Both
/// start at the top of the checkout.
pub(super) fn may_be_settings(prefix: &str, path: &str, is_folder: bool) -> bool {
    let (folder, name) = split_name(path);
    if is_folder {
        return is_above(folder, prefix) && name.starts_with('.');
    }
    let is_harmless = HARMLESS_NAMES.contains(&name)
        || HARMLESS_ENDINGS.iter().any(|ending| name.ends_with(ending));
    let is_in_dot_folder = |folder| may_be_settings(prefix, folder, true);
    !is_harmless
        && (is_above(folder, prefix) || folder.strip_suffix('/').is_some_and(is_in_dot_folder))
}

/// Whether a folder holds the project at `prefix`. Each is empty or ends in `/`.
pub(super) fn is_above(folder: &str, prefix: &str) -> bool {
    prefix.starts_with(folder) && prefix != folder
}

fn split_name(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}
