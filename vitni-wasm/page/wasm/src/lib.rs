//! The WebAssembly half of the page. It is apart from the npm package's, which has to stay small.
//!
//! Each of the page's workers has a `Checker`, which verifies its share of the input. One worker
//! also has the `Intake`, which collects every share and becomes the `Inquiry` that answers the
//! page's questions. Answers are JSON text, whose types are in `../../model.ts`. Errors are thrown
//! as text for a person.
#![no_std]

extern crate alloc;
#[cfg(not(target_arch = "wasm32"))]
extern crate std;

mod checker;
mod detail;
mod inquiry;
mod intake;
mod kept;
mod layout;
mod remarks;
mod rows;
#[cfg(target_arch = "wasm32")]
#[path = "../../../src/runtime.rs"]
mod runtime;
mod setup;
mod totals;

type Result<T> = core::result::Result<T, alloc::string::String>;

/// Takes memory at once for many small objects. Memory would otherwise grow a page at a time, and
/// each time JavaScript may stop to collect garbage.
fn make_room(bytes: usize) {
    let mut room = alloc::vec::Vec::<u8>::new();
    // If there is not that much, the objects may still fit.
    _ = room.try_reserve_exact(bytes);
    core::hint::black_box(room);
}
