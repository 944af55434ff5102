//! What the page keeps of each receipt, beyond what the audit does.

use alloc::{
    collections::BTreeMap,
    format,
    string::{String, ToString},
    vec::Vec,
};

use serde::{Deserialize, Serialize};
use vitni::{Hash, Reason, Receipt, input::Found, unverified::Decoded, verdict::Verdict};

/// How much of a request or a result the search box looks at.
const SEARCHED_BYTES: usize = 2000;

/// The requests and results that bundles hold, by the hash that names each.
pub(crate) type Contents = BTreeMap<Hash, Bytes>;

/// Content, in the form that JSON carries fastest.
#[derive(Serialize, Deserialize)]
pub(crate) enum Bytes {
    Text(String),
    Binary(Vec<u8>),
}

impl Bytes {
    pub(crate) fn new(bytes: &[u8]) -> Self {
        str::from_utf8(bytes)
            .map_or_else(|_| Self::Binary(bytes.into()), |it| Self::Text(it.into()))
    }

    pub(crate) fn as_slice(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Binary(bytes) => bytes,
        }
    }
}

/// One copy of a receipt, or what its copies show together.
#[derive(Serialize, Deserialize)]
pub(crate) struct Kept {
    pub(crate) signed: Option<String>,
    pub(crate) proof: Option<String>,
    pub(crate) is_valid: bool,
    pub(crate) is_proved: bool,
    pub(crate) has_compared_outputs: bool,
    /// Whether a valid copy came in a bundle that holds some of its content.
    pub(crate) is_bundled: bool,
    /// The result or artifact that a valid copy came in.
    pub(crate) carrier: Option<String>,
    /// The performer and key id, if the signature was checked and was good or bad.
    pub(crate) key: Option<(String, String)>,
    /// What the search box looks in, in lower case.
    pub(crate) words: String,
}

impl Kept {
    pub(crate) fn new(found: &Found, verdict: &Verdict) -> Self {
        let (valid, signed) = (verdict.result.as_ref().ok(), found.signed.as_deref().ok());
        let (receipt, kid) = match &verdict.result {
            Ok(valid) => (Some(&**valid), Some(valid.kid().into())),
            Err(fault) => {
                let signed = signed.filter(|_| fault.reason() == Reason::BadSignature);
                (fault.unverified_receipt(), signed.and_then(claimed_kid))
            }
        };
        let bundled: Vec<_> = bundled(found, verdict).map(|(_, bytes)| bytes).collect();
        let carrier = valid.and(found.unverified_carrier());
        // The receipt inside a carrier is base64, in which short words turn up by chance.
        let output = carrier.zip(signed).map(|(carrier, signed)| carrier.replace(signed, ""));
        let contents = bundled.iter().copied().chain(output.as_deref().map(str::as_bytes));
        Self {
            signed: signed.map(String::from),
            proof: found.proof.as_deref().map(String::from),
            is_valid: valid.is_some(),
            is_proved: valid.is_some_and(|valid| valid.logged().is_some()),
            has_compared_outputs: valid.is_some_and(|valid| valid.outputs_matched().is_some()),
            is_bundled: !bundled.is_empty(),
            carrier: carrier.map(String::from),
            key: receipt.map(|receipt| receipt.performer_id.clone()).zip(kid),
            words: receipt.map(|receipt| words(receipt, contents)).unwrap_or_default(),
        }
    }

    /// Adds what another copy of the same receipt shows.
    pub(crate) fn merge(&mut self, copy: Self) {
        if !self.is_valid && (copy.is_valid || (self.proof.is_none() && copy.proof.is_some())) {
            *self = copy;
        } else if copy.is_valid {
            // A proof is for one signature, and a receipt can have been signed twice.
            if (copy.is_proved, copy.proof.is_some()) > (self.is_proved, self.proof.is_some()) {
                (self.signed, self.proof, self.is_proved) =
                    (copy.signed, copy.proof, copy.is_proved);
            }
            if (copy.is_bundled && !self.is_bundled)
                || (copy.carrier.is_some() && self.carrier.is_none())
            {
                self.words += &copy.words;
            }
            self.has_compared_outputs |= copy.has_compared_outputs;
            self.is_bundled |= copy.is_bundled;
            self.carrier = self.carrier.take().or(copy.carrier);
        }
    }
}

/// Each kind of content that a bundle can hold for a receipt, and the names that it may have there.
pub(crate) fn content_names(
    receipt: &Receipt,
) -> impl Iterator<Item = (&'static str, [Option<Hash>; 2])> {
    ["inputs", "answers", "outputs"].into_iter().zip(vitni::bundle::content_names(receipt))
}

/// The content in a valid receipt's bundle that the receipt was compared with, and its names.
pub(crate) fn bundled<'a>(
    found: &'a Found,
    verdict: &'a Verdict,
) -> impl Iterator<Item = (Hash, &'a [u8])> {
    let named = |name: Hash| Some((name, found.unverified_content(&name)?));
    let kinds = verdict.result.iter().flat_map(|valid| content_names(valid));
    kinds.filter_map(move |(_, names)| names.into_iter().flatten().find_map(named))
}

fn claimed_kid(signed: &str) -> Option<String> {
    Some(Decoded::new(signed).ok()?.header().get_str("kid")?.into())
}

fn words<'a>(receipt: &Receipt, contents: impl Iterator<Item = &'a [u8]>) -> String {
    let Receipt { performer_id, method, requester_id, cost, status, ext, .. } = receipt;
    let status = receipt.outcome().map_or("started".into(), |_| status.to_string());
    let mut words = format!("{}\n{performer_id}\n{method}\n{status}\n", receipt.id);
    for text in [requester_id, &cost.rail_ref, &ext.traceparent].into_iter().flatten() {
        words.extend([text, "\n"]);
    }
    for bytes in contents {
        words.extend([&String::from_utf8_lossy(&bytes[..bytes.len().min(SEARCHED_BYTES)]), "\n"]);
    }
    words.to_lowercase()
}
