//! Exact sums of amounts of any size.

use alloc::{string::String, vec::Vec};

use super::rows::Facts;
use crate::{
    encoding::Timestamp,
    receipt::{Amount, Status},
};

/// How many receipts there are in some set, when they are dated, and what they cost.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// How many receipts.
    pub receipts: usize,
    /// How many of the receipts record an outcome other than `OK`.
    pub failed: usize,
    /// Model tokens.
    pub tokens: Amount,
    /// Millionths of a US dollar.
    pub usd_micros: Amount,
    /// Milliseconds. This is not elapsed time, since calls overlap and nest.
    pub wall_ms: Amount,
    /// The earliest and the latest date, if there are any receipts.
    pub dates: Option<(Timestamp, Timestamp)>,
}

impl Totals {
    pub(super) fn of(receipts: &mut dyn Iterator<Item = &Facts>) -> Self {
        let (mut totals, mut sums) = (Self::default(), <[Sum; 3]>::default());
        for facts in receipts {
            totals.receipts += 1;
            totals.failed += usize::from(facts.outcome().is_some_and(|it| it != Status::Ok));
            let (first, last) = totals.dates.unwrap_or((facts.ts, facts.ts));
            totals.dates = Some((first.min(facts.ts), last.max(facts.ts)));
            sums.iter_mut().zip(&facts.cost).for_each(|(sum, amount)| sum.add(amount));
        }
        let [tokens, usd_micros, wall_ms] = sums.map(Sum::finish);
        Self { tokens, usd_micros, wall_ms, ..totals }
    }
}

impl core::iter::Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        let mut sum = Sum::default();
        amounts.for_each(|amount| sum.add(&amount));
        sum.finish()
    }
}

/// Large amounts are added in decimal, as they are written. A big-integer library would convert
/// them to binary and back, which takes more than linear time in the number of digits.
#[derive(Default)]
struct Sum {
    small: u128,
    /// Decimal digits, least significant first.
    large: Vec<u8>,
}

impl Sum {
    fn add(&mut self, amount: &Amount) {
        match amount.to_u64() {
            Some(amount) => self.small += u128::from(amount),
            None => amount.with_digits(|digits| self.add_digits(digits)),
        }
    }

    fn add_digits(&mut self, digits: &str) {
        let mut digits = digits.bytes().rev().map(|digit| digit - b'0');
        let (mut place, mut carry) = (0, 0);
        while digits.len() > 0 || carry > 0 {
            if place == self.large.len() {
                self.large.push(0);
            }
            let sum = self.large[place] + digits.next().unwrap_or(0) + carry;
            (self.large[place], carry) = (sum % 10, sum / 10);
            place += 1;
        }
    }

    fn finish(mut self) -> Amount {
        if let (Ok(small), true) = (u64::try_from(self.small), self.large.is_empty()) {
            return small.into();
        }
        self.add_digits(itoa::Buffer::new().format(self.small));
        let digits: String =
            self.large.iter().rev().map(|digit| char::from(b'0' + digit)).collect();
        digits.parse().expect("a sum has at least one digit")
    }
}
