//! Reads vector files.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use base64ct::{Base64, Encoding};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, value::RawValue};

/// One question for an implementation, and its answer.
#[derive(Clone, Debug)]
pub struct Vector {
    /// The name that the file gives it.
    pub name: String,
    /// The argument to run the implementation with.
    pub command: String,
    /// The bytes to send to it.
    pub stdin: Vec<u8>,
    /// The exact stdout, newline included. `None` for a vector with no anchor.
    pub expected: Option<Vec<u8>>,
    /// Whether `verify-batch` must give the same answer when this is its only question.
    pub also_in_batch: bool,
}

/// Reads the `.json` files in a folder, in order of name.
///
/// # Errors
///
/// If the folder has no such file, or any of them is not a vector. The error names the path.
pub fn load_folder(folder: impl AsRef<Path>) -> Result<Vec<Vector>> {
    let folder = folder.as_ref();
    let mut paths: Vec<_> = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .with_context(|| format!("cannot list the folder {}", folder.display()))?;
    paths.retain(|path| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
    });
    paths.sort();
    ensure!(
        !paths.is_empty(),
        "no vectors in {}: name the folder that holds the .json files",
        folder.display()
    );
    paths
        .iter()
        .map(|path| {
            load_file(path).with_context(|| format!("cannot read the vector {}", path.display()))
        })
        .collect()
}

#[derive(Deserialize)]
struct VectorFile {
    name: String,
    command: String,
    anchor: Option<Value>,
    /// Kept as text: parsing would round its numbers and refuse deep nesting.
    #[serde(default, deserialize_with = "present_even_if_null")]
    input: Option<Box<RawValue>>,
    input_raw: Option<String>,
    input_raw_b64: Option<String>,
}

fn present_even_if_null<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Box<RawValue>>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

fn load_file(path: &Path) -> Result<Vector> {
    let text = fs::read_to_string(path)?;
    let file: VectorFile = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;

    let also_in_batch = file.command == "verify" && file.input.is_some();
    let stdin = match (file.input, file.input_raw, file.input_raw_b64) {
        (Some(value), None, None) => value.get().into(),
        (None, Some(text), None) => text.into_bytes(),
        (None, None, Some(base64)) => {
            Base64::decode_vec(&base64).context("input_raw_b64 is not padded base64")?
        }
        _ => bail!("it must have exactly one of input, input_raw and input_raw_b64"),
    };
    let expected = match file.anchor {
        Some(anchor) => Some((serde_jcs::to_string(&anchor)? + "\n").into_bytes()),
        None => None,
    };
    Ok(Vector { name: file.name, command: file.command, stdin, expected, also_in_batch })
}
