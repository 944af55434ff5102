//! Fails if `vitni`, with its default features off, keeps memory for the keys that it has seen.
//!
//! This program has `std`, so that it can run here, but the `vitni` that it links does not.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use vitni::{
    Action, Expect, Keyring, Performer, SigningKey, Stamp, Timestamp, Verifier, keys::Algorithm,
};

/// With the `tables` feature, a key of either algorithm has a table after so many checks.
const CHECKS: usize = 100;

fn main() {
    for algorithm in [Algorithm::EdDsa, Algorithm::Es256] {
        let key = SigningKey::from_secret(algorithm, &[7; 32]).unwrap();
        let performer = Performer::new("srv", "k1", key);
        let stamp = Stamp { ts: Timestamp::from_unix_millis(0).unwrap(), nonce: [0; 32] };
        let signed = performer.sign_at(Action::local("echo", "a", "a").unwrap(), stamp).unwrap();
        let mut keyring = Keyring::new();
        keyring.trust(&performer).unwrap();
        let verifier = Verifier::new(keyring);

        let before = ALLOCATED.load(Relaxed);
        for _ in 0..CHECKS {
            verifier.verify(&signed, &Expect::any()).unwrap();
        }
        assert_eq!(ALLOCATED.load(Relaxed), before, "checking {algorithm} signatures kept memory");
    }
}

static ALLOCATED: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Counting;

// SAFETY: every request goes to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.fetch_add(layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        ALLOCATED.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}
