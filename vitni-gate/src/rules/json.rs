//! Helpers for the JSON that the gate signs and reports.

use serde::Serialize;
use vitni::json::{self, Document};

/// The canonical JSON of one of this crate's documents, which is what gets hashed.
pub(super) fn canonical(document: &impl Serialize) -> String {
    Document::serialize(document)
        .and_then(|document| json::canonical(&document))
        .expect("a shallow document of strings and small numbers has a canonical form")
}

/// Declares an enum that displays and serializes as one fixed word for each variant.
macro_rules! words {
    (
        $(#[$attribute:meta])*
        pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        pub enum $name { $($(#[$doc])* #[serde(rename = $word)] $variant,)+ }

        impl $name {
            /// Every value.
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The word that stands for this value in JSON and in reports.
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

pub(super) use words;
