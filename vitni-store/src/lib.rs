//! What [`vitni`] keeps on disk, written so that a crash or a second process loses nothing.
//!
//! ```
//! use vitni::{Performer, SigningKey, Verifier};
//! use vitni_store::{KeyringFile, create_key, read_key, read_keyring};
//! # let folder = tempfile::tempdir()?;
//! # let (key_path, keyring_path) = (folder.path().join("srv.key"), folder.path().join("keys.json"));
//!
//! let performer = Performer::new("srv", "ed-1", SigningKey::generate());
//! create_key(&key_path, &performer)?;
//! let mut file = KeyringFile::lock_or_create(&keyring_path)?;
//! file.keyring.trust(&performer)?;
//! file.save()?;
//!
//! let performer = read_key(&key_path)?;
//! let verifier = Verifier::new(read_keyring(&keyring_path)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod command_signer;
mod content;
#[cfg(feature = "decompress")]
mod decompress;
mod error;
mod files;
mod journal;
mod key_path;
mod keys;
mod log;
mod program;
mod records;
mod side_file;
mod text;

pub use command_signer::CommandSigner;
pub use content::ContentDir;
#[cfg(feature = "decompress")]
pub use decompress::decompressed_text;
pub use error::StoreError;
pub use files::{lock_file, read_limited};
pub use journal::Journal;
pub use key_path::{KeyPath, MAX_KEY_FILE_BYTES};
pub use keys::{KeyringFile, create_key, read_key, read_keyring, read_public_key};
pub use log::{
    Cosigned, Fetched, Log, LogKey, LogKeyError, LogPeriod, LogSource, LogWriter, Pending,
    SubmitError, Submitted, Witness, WitnessEndpoint, WitnessKey, WitnessRefusal, cosign,
    create_witness_key, fetch, read_log_key, read_trust, read_witness_key, read_witness_trust,
    submit,
};
pub use side_file::SideFile;
pub use text::{read_text, text_stream};
#[doc(hidden)]
pub use {files::replace as replace_file, program::user_command, records::split_records};
// The tests and the fuzzer read tiles and requests with these modules.
#[doc(hidden)]
pub use log::{request, tile};

/// Makes the README's example a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
