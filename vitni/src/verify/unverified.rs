//! Looking inside a signed receipt without verifying it. Anyone could have written what you see.

use alloc::string::String;

use crate::{
    crypto::jws::Jws,
    encoding::{
        Hash,
        json::{self, Document, Node, Object, Options, Writer},
    },
    receipt::{Receipt, Rejection, read},
};

/// The header and payload of a signed receipt, **not verified**.
#[derive(Debug)]
pub struct Decoded {
    header: Document<'static>,
    payload: Document<'static>,
}

impl Decoded {
    /// Takes a signed receipt apart.
    ///
    /// # Errors
    ///
    /// If the text is not a JWS whose header and payload are JSON objects.
    pub fn new(signed: &str) -> Result<Self, Rejection> {
        let Jws { header, payload, .. } = read::open(signed)?;
        Ok(Self { header, payload })
    }

    /// The header.
    pub fn header(&self) -> Node<'_> {
        self.header.root()
    }

    /// The payload.
    pub fn payload(&self) -> Node<'_> {
        self.payload.root()
    }

    /// The hash of the payload as it stands.
    pub fn id(&self) -> Hash {
        Hash::of(self.payload.text())
    }

    /// The payload as a typed receipt.
    ///
    /// # Errors
    ///
    /// If the payload is not a well-formed receipt in canonical form.
    pub fn receipt(&self) -> Result<Receipt, Rejection> {
        read::require_canonical(&self.payload)?;
        read::receipt(&self.payload)
    }

    /// One line of JSON, marked unverified. `source` says where the receipt came from.
    pub fn to_json(&self, source: &str) -> String {
        // JSON that has no canonical form is given as a string.
        let shown = |part: Node| {
            Writer::text(&part, Options::STRICT)
                .unwrap_or_else(|_| json::infallible_text(&part.raw()))
        };
        json::infallible_text(&Object(&[
            ("header", &json::Raw(&shown(self.header()))),
            ("payload", &json::Raw(&shown(self.payload()))),
            ("receipt_id", &self.id()),
            ("source", &source),
            ("unverified", &true),
        ]))
    }
}
