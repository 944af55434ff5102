//! Which keys get a table, and how long they keep it. The rules are the same for both curves.

use std::{thread, vec::Vec};

use super::{NARROW, WIDE, WIDEST, earn, has_table, signatures, table_bytes};
use crate::{
    crypto::{
        Algorithm, SigningKey,
        curve::{Cache, Curve, Ed25519, SignatureCheck, cache::IDLE_CHECKS, check_on},
    },
    encoding::Hash,
};

const NARROW_USES: usize = Ed25519::TIERS[0].after_uses;
const WIDE_USES: usize = Ed25519::TIERS[1].after_uses;
const WIDEST_USES: usize = Ed25519::TIERS[2].after_uses;

fn key(number: usize) -> [u8; 32] {
    let key = SigningKey::ed25519(Hash::of(number.to_le_bytes()).digest());
    Ed25519::key(&key.public_key().0).unwrap()
}

#[test]
fn a_key_earns_each_table_at_its_threshold_and_not_before() {
    let cache = Cache::<Ed25519>::new();
    let bytes_after = |uses| {
        cache.prepare(&key(0), uses);
        cache.table_bytes()
    };
    assert_eq!(bytes_after(NARROW_USES - 1), 0);
    assert_eq!(bytes_after(1), table_bytes::<Ed25519>(NARROW));
    assert_eq!(bytes_after(WIDE_USES - NARROW_USES - 1), table_bytes::<Ed25519>(NARROW));
    assert_eq!(bytes_after(1), table_bytes::<Ed25519>(WIDE));
    assert_eq!(bytes_after(WIDEST_USES - WIDE_USES - 1), table_bytes::<Ed25519>(WIDE));
    assert_eq!(bytes_after(1), table_bytes::<Ed25519>(WIDEST));
}

#[test]
fn keys_that_widen_their_tables_leave_room_for_a_new_key() {
    let cache = Cache::<Ed25519>::new();
    let busy: Vec<_> = (1..=30).map(key).collect();
    for path in [WIDE, WIDEST] {
        for key in &busy {
            earn(&cache, key, path);
            // Looking a key up also keeps it from going idle.
            busy.iter().for_each(|key| drop(cache.prepare(key, 0)));
        }
    }
    assert!(cache.table_bytes() > busy.len() * table_bytes::<Ed25519>(WIDE));
    earn(&cache, &key(0), WIDEST);
    assert_eq!(
        cache.prepare(&key(0), 0).unwrap().table.as_ref().unwrap().bits,
        Ed25519::TIERS[2].bits
    );
}

#[test]
fn busy_keys_fill_the_memory_cap_and_never_pass_it() {
    let cache = Cache::<Ed25519>::new();
    let (narrow, wide) = (table_bytes::<Ed25519>(NARROW), table_bytes::<Ed25519>(WIDE));
    let fitting = Ed25519::TABLE_BYTES / wide + Ed25519::TABLE_BYTES % wide / narrow;
    let keys: Vec<_> = (0..fitting + 2).map(key).collect();
    for key in &keys {
        earn(&cache, key, WIDE);
        assert!(cache.table_bytes() <= Ed25519::TABLE_BYTES);
        // Looking a key up also keeps it from going idle.
        keys.iter().for_each(|key| drop(cache.prepare(key, 0)));
    }
    assert_eq!(keys.iter().filter(|key| has_table(&cache, key)).count(), fitting);
}

#[test]
fn an_idle_key_is_forgotten_while_a_busy_one_keeps_its_table() {
    let cache = Cache::<Ed25519>::new();
    let (idle, busy) = (key(0), key(1));
    earn(&cache, &idle, NARROW);
    assert!(has_table(&cache, &idle));
    // The first sweep only notes that the key has been idle since.
    for _ in 0..3 {
        cache.prepare(&busy, IDLE_CHECKS);
    }
    assert_eq!(cache.table_bytes(), table_bytes::<Ed25519>(WIDEST));
    assert!(has_table(&cache, &busy));
    assert!(!has_table(&cache, &idle));
}

#[test]
fn a_key_off_its_curve_takes_no_room_from_real_keys() {
    let cache = Cache::<Ed25519>::new();
    let [signed, _] = signatures::keys_off_their_curves();
    earn(&cache, &Ed25519::key(&signed.key.0).unwrap(), WIDE);
    assert_eq!(cache.table_bytes(), 0);
}

#[test]
fn threads_get_right_verdicts_while_their_key_earns_its_tables() {
    let cache = Cache::<Ed25519>::new();
    let valid = signatures::ordinary(Algorithm::EdDsa, &[1; 32], b"message");
    let damaged = valid.clone().with_bit_flipped(0);
    let check_many = || {
        for _ in 0..WIDE_USES / 4 {
            let mut outcomes = [SignatureCheck::KeyNotOnCurve; 2];
            check_on(&cache, &[valid.claim(), damaged.claim()], &mut outcomes);
            assert_eq!(outcomes, [SignatureCheck::Valid, SignatureCheck::Invalid]);
        }
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(check_many))));
    assert!(has_table(&cache, &Ed25519::key(&valid.key.0).unwrap()));
    assert_eq!(cache.table_bytes(), table_bytes::<Ed25519>(WIDE));
}
