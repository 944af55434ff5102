//! Errors on their way to JavaScript.

use alloc::{format, string::String};
use core::fmt::Display;

use vitni::{
    bindings::OptionError,
    content::ContentError,
    json,
    keys::{KeyError, KeyringError},
    signing::SignError,
};
use wasm_bindgen::JsValue;

pub type Result<T> = core::result::Result<T, Fault>;

/// `code: message`. It is thrown as a string, which `js/error.ts` turns into a `VitniError`.
pub struct Fault(String);

impl Fault {
    pub fn new(code: &str, message: &dyn Display) -> Self {
        Self(format!("{code}: {message}"))
    }

    pub fn invalid(message: impl Display) -> Self {
        Self::new("invalid_input", &message)
    }
}

impl From<Fault> for JsValue {
    fn from(fault: Fault) -> Self {
        Self::from_str(&fault.0)
    }
}

impl From<json::Error> for Fault {
    fn from(error: json::Error) -> Self {
        // Its position is in text that the caller never saw.
        Self::invalid(error.kind())
    }
}

impl From<ContentError> for Fault {
    fn from(error: ContentError) -> Self {
        match error {
            ContentError::UnsupportedPart { .. } => Self::new("unsupported_part", &error),
            _ => Self::invalid(error),
        }
    }
}

impl From<OptionError> for Fault {
    fn from(error: OptionError) -> Self {
        match error {
            OptionError::Invalid(problem) => Self::invalid(problem),
            OptionError::Content(error) => error.into(),
            OptionError::Sign(error) => error.into(),
        }
    }
}

impl From<KeyError> for Fault {
    fn from(error: KeyError) -> Self {
        Self::new("invalid_key", &error)
    }
}

impl From<KeyringError> for Fault {
    fn from(error: KeyringError) -> Self {
        Self::new("invalid_keyring", &error)
    }
}

impl From<SignError> for Fault {
    fn from(error: SignError) -> Self {
        let code = match error {
            SignError::TooLarge(_) | SignError::TooManyChildren(_) => "too_large",
            SignError::WrongSignature => "wrong_signature",
            _ => "invalid_input",
        };
        Self::new(code, &error)
    }
}
