use alloc::string::String;
use core::{fmt, str::FromStr};

use crate::encoding::{ParseError, words::words};

words! {
    /// The protocol by which an action was requested. The binding decides what is hashed.
    pub enum Binding {
        /// A tool call in the Model Context Protocol.
        Mcp = "mcp",
        /// A task in the Agent2Agent protocol.
        A2a = "a2a",
        /// A program run locally.
        Local = "local",
    }
}

/// A binding and the name of a tool or skill, written `mcp:add`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Method {
    text: String,
    binding: Binding,
}

impl Method {
    /// The tool or skill `name` of a binding.
    pub fn new(binding: Binding, name: &str) -> Self {
        Self { text: [binding.as_str(), ":", name].concat(), binding }
    }

    /// The part before the first colon.
    pub fn binding(&self) -> Binding {
        self.binding
    }

    /// The name of the tool or skill, which follows the first colon.
    pub fn name(&self) -> &str {
        &self.text[self.binding.as_str().len() + 1..]
    }

    /// The whole method, such as `mcp:add`, as a receipt has it.
    pub fn as_str(&self) -> &str {
        &self.text
    }
}

const NOT_A_METHOD: ParseError = ParseError("expected mcp:NAME, a2a:NAME or local:NAME");

impl FromStr for Method {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let binding = text.split_once(':').and_then(|(binding, _)| Binding::from_word(binding));
        Ok(Self { binding: binding.ok_or(NOT_A_METHOD)?, text: text.into() })
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}
