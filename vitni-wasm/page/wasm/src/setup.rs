//! What the user trusts and demands.

use alloc::{format, string::String, vec::Vec};

use vitni::{Expect, Keyring, Verifier, audit::LooseProof, input, log::Trust};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::Result;

#[wasm_bindgen]
pub struct Setup {
    pub(crate) verifier: Verifier,
    /// How many keys of logs and witnesses are trusted, if any are.
    pub(crate) log_keys: Option<usize>,
    pub(crate) proofs: Vec<LooseProof>,
    /// How many proof files were given while no log is trusted.
    pub(crate) unchecked_proofs: usize,
    /// What is doubtful about the trusted logs.
    pub(crate) warnings: Vec<String>,
    requires_log: bool,
}

#[wasm_bindgen]
impl Setup {
    #[wasm_bindgen(constructor)]
    pub fn new(name: &str, keyring: &[u8], requires_log: bool) -> Result<Self> {
        let keyring = Keyring::parse(keyring)
            .map_err(|error| format!("The keyring {name} cannot be used: {error}"))?;
        Ok(Self {
            verifier: Verifier::new(keyring),
            log_keys: None,
            proofs: Vec::new(),
            unchecked_proofs: 0,
            warnings: Vec::new(),
            requires_log,
        })
    }

    pub fn trust(&mut self, name: &str, vkeys: &[u8], witnesses: usize) -> Result<()> {
        let trust = Trust::parse(vkeys)
            .map_err(|error| format!("The trusted logs in {name} cannot be used: {error}"))?;
        self.warnings = trust.warnings().iter().map(|it| format!("{name}: {it}")).collect();
        self.log_keys = Some(trust.key_count());
        self.verifier = self.verifier.clone().trusting_logs(trust.witnesses(witnesses));
        Ok(())
    }

    /// Takes a `.tlog-proof` file. Any trusted logs have to be given first.
    pub fn add_proof(&mut self, name: &str, text: &[u8]) {
        match self.log_keys.is_some() {
            true => self.proofs.push(LooseProof::new(name, text)),
            false => self.unchecked_proofs += 1,
        }
    }
}

impl Setup {
    pub(crate) fn expect(&self) -> Expect<'_> {
        let expect =
            self.proofs.iter().fold(Expect::any(), |expect, proof| expect.proofs_in(proof));
        if self.requires_log { expect.require_log() } else { expect }
    }
}

/// `keyring` or `trust`, if a file that holds no receipts is one of those.
#[wasm_bindgen]
pub fn role_of(file: &[u8]) -> Option<String> {
    input::kind_of_key_file(file).map(String::from)
}

/// Whether a file in a folder is one that a signer keeps beside its journal.
#[wasm_bindgen]
pub fn is_side_file(path: &str) -> bool {
    path.split('/').skip(1).any(|name| input::side_file_kind(name).is_some())
}
