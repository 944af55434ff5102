//! The WebAssembly half of the npm package. It moves bytes between JavaScript and the `vitni` crate.
//!
//! Only the TypeScript in `../js` calls it. Arguments and answers are JSON text, which crosses the
//! boundary in one copy, and in which an unpaired surrogate stays an escape that the core refuses.
#![no_std]
#![cfg_attr(not(feature = "whole"), allow(dead_code, unused_imports))]

extern crate alloc;
#[cfg(not(target_arch = "wasm32"))]
extern crate std;

#[cfg(feature = "whole")]
mod a2a;
#[cfg(feature = "whole")]
mod audit;
#[cfg(feature = "whole")]
mod commands;
mod fault;
mod host;
#[cfg(feature = "whole")]
mod mcp;
mod options;
#[cfg(feature = "whole")]
mod performer;
#[cfg(target_arch = "wasm32")]
mod runtime;
mod text;
mod verifier;
