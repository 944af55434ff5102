//! Finds and hashes a project's files.

pub(crate) mod find;
pub(crate) mod hash;
mod patterns;

pub(crate) use hash::{check_set, manifests};
