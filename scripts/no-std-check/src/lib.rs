//! A static library that is built and never run.
//!
//! `std` has a panic handler of its own. So if `vitni` or any of its dependencies links `std`,
//! the build fails with "duplicate lang item `panic_impl`".
#![no_std]

use core::alloc::{GlobalAlloc, Layout};

use vitni::contract::{self, Command};

/// Reaches signing, verifying and hashing, by way of every protocol command.
#[unsafe(no_mangle)]
pub extern "C" fn vitni_answers_length() -> usize {
    Command::ALL.iter().map(|&command| contract::run(command, b"{}", || None).line.len()).sum()
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}

#[global_allocator]
static ALLOCATOR: NoMemory = NoMemory;

struct NoMemory;

// SAFETY: an allocator may refuse any request, and this one refuses them all.
unsafe impl GlobalAlloc for NoMemory {
    unsafe fn alloc(&self, _: Layout) -> *mut u8 {
        core::ptr::null_mut()
    }

    unsafe fn dealloc(&self, _: *mut u8, _: Layout) {}
}
