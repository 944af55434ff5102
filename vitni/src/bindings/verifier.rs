//! Reads whom to trust, and how a checker is to judge.

use alloc::{
    string::{String, ToString},
    vec::Vec,
};

use super::{Result, invalid};
use crate::{
    log::Trust,
    verify::{Keyring, Verifier},
};

/// A verifier that trusts a keyring and any trust file, and what is doubtful in that file.
pub fn verifier(
    keyring: Keyring,
    trust_file: Option<&[u8]>,
    witnesses: usize,
) -> Result<(Verifier, Vec<String>)> {
    let verifier = Verifier::new(keyring);
    match trust_file.map(Trust::parse).transpose().map_err(invalid)? {
        Some(trust) => {
            let trust = trust.witnesses(witnesses);
            let warnings = trust.warnings().iter().map(ToString::to_string).collect();
            Ok((verifier.trusting_logs(trust), warnings))
        }
        None if witnesses > 0 => Err(invalid("witnesses are demanded, but none is trusted")),
        None => Ok((verifier, Vec::new())),
    }
}

/// The options that [`checking`] reads.
pub const CHECKING_NAMES: &[&str] = &["performerId", "maxAgeMs", "requireLog"];

/// How an MCP or A2A checker judges.
#[cfg(any(feature = "mcp", feature = "a2a"))]
pub fn checking(verifier: Verifier, options: super::Options) -> Result<crate::gateway::Checking> {
    options.refuse_nulls(&["performerId", "requireLog"])?;
    let missing = || invalid("performerId is missing: name the server that you expect to answer");
    let id = options.string("performerId")?.ok_or_else(missing)?;
    let mut checking = crate::gateway::Checking::new(verifier, id);
    if let Some(millis) = options.parsed("maxAgeMs")? {
        checking = checking.max_age(core::time::Duration::from_millis(millis));
    }
    Ok(if options.flag("requireLog")? { checking.require_log() } else { checking })
}
