//! The tests of the public API. They share one program, which compiles faster than many.

mod a2a;
mod audit;
mod bare;
mod checking;
mod content;
mod damage;
mod extracting;
mod import;
mod input;
mod json;
mod keyring;
mod layers;
mod logged;
mod mcp;
mod merkle;
mod numbers;
mod serde_features;
mod serializing;
mod signing;
mod support;
mod verifier;
