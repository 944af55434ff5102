//! The WebAssembly half of the npm package. It moves bytes between JavaScript and the `vitni` crate.
//!
//! Only the TypeScript in `../js` calls it. Arguments and answers are JSON text, which crosses the
//! boundary in one copy, and in which an unpaired surrogate stays an escape that the core refuses.
#![no_std]

extern crate alloc;
#[cfg(not(target_arch = "wasm32"))]
extern crate std;

mod audit;
mod commands;
mod fault;
mod mcp;
mod options;
mod performer;
#[cfg(target_arch = "wasm32")]
mod runtime;
mod text;
mod verifier;
