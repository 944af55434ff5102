//! A library that `scripts/test no_std` compiles with `-Cpanic=abort`, and that is never run.
//!
//! `std` has a panic handler of its own. So if `vitni` or any of its dependencies links `std`,
//! compiling fails with "duplicate lang item `panic_impl`".
#![no_std]

pub use vitni::Verifier;

// A build of the whole workspace turns `std` on for every crate, so that build gets no handler.
#[cfg(panic = "abort")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
