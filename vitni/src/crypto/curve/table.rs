//! Multiplying a fixed point by looking up its multiples.

use alloc::{vec, vec::Vec};
use core::hint::black_box;

use super::Curve;

/// For each window `w` of a scalar, the multiples `d · 2^(bits · w) · P` for `d` in
/// `1..=2^(bits - 1)`. Digits are signed, which halves the table.
pub(crate) struct Table<C: Curve> {
    pub(super) bits: usize,
    entries: Vec<C::Entry>,
}

impl<C: Curve> Table<C> {
    /// One bit more than the scalar has, for the last carry.
    const fn windows(bits: usize) -> usize {
        (C::SCALAR_BITS + 1).div_ceil(bits)
    }

    pub(super) const fn bytes(bits: usize) -> usize {
        (Self::windows(bits) << (bits - 1)) * size_of::<C::Entry>()
    }

    pub(super) fn new(mut point: C::Point, bits: usize) -> Self {
        let row_length = 1 << (bits - 1);
        let mut multiples = Vec::with_capacity(Self::windows(bits) * row_length);
        for _ in 0..Self::windows(bits) {
            let mut multiple = C::Point::default();
            for _ in 0..row_length {
                multiple += &point;
                multiples.push(multiple);
            }
            point = multiple;
            point += &multiple;
        }
        Self { bits, entries: C::entries(multiples) }
    }

    /// The entries whose sum is `[scalar]P`, each with whether to negate it.
    fn terms(&self, scalar: &C::Scalar) -> impl Iterator<Item = (&C::Entry, bool)> {
        let mut bytes = [0; 36];
        bytes[..32].copy_from_slice(&C::little_endian(scalar));
        let (bits, half) = (self.bits, 1 << (self.bits - 1));
        let mut carry = false;
        self.entries.chunks_exact(half).enumerate().filter_map(move |(window, row)| {
            let (byte, shift) = (window * bits / 8, window * bits % 8);
            let word = u32::from_le_bytes([bytes[byte], bytes[byte + 1], bytes[byte + 2], 0]);
            let digit = (word >> shift) as usize % (2 * half) + usize::from(carry);
            carry = digit > half;
            let magnitude = if carry { 2 * half - digit } else { digit };
            Some((&row[magnitude.checked_sub(1)?], carry))
        })
    }
}

/// The sum of each table's point times its scalar.
pub(super) fn sum<C: Curve>(products: [(&Table<C>, &C::Scalar); 2]) -> C::Point {
    // The terms to add fill the front, and those to subtract fill the back. Their signs are random,
    // so a branch on each sign would be mispredicted half of the time.
    let windows = products.iter().map(|(table, _)| Table::<C>::windows(table.bits)).sum();
    let mut terms = vec![&products[0].0.entries[0]; windows];
    let (mut front, mut back) = (0, windows);
    for (table, scalar) in products {
        table.terms(scalar).for_each(|(entry, negate)| {
            (terms[front], terms[back - 1]) = (entry, entry);
            (front, back) = (front + usize::from(!negate), back - usize::from(negate));
        });
    }
    // Reading all the entries before adding any lets their cache misses overlap. With many keys in
    // use, that halves the time.
    terms.iter().for_each(|entry| _ = black_box(**entry));
    total::<C>(&terms[..front]) - total::<C>(&terms[back..])
}

#[inline(never)]
fn total<C: Curve>(entries: &[&C::Entry]) -> C::Point {
    let Some((first, rest)) = entries.split_first() else { return C::Point::default() };
    let mut sum = C::Point::from(**first);
    for entry in rest {
        sum += *entry;
    }
    sum
}
