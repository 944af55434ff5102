//! Exact sums of amounts of any size.

use alloc::{string::String, vec::Vec};

use crate::receipt::Amount;

/// The summed costs of some receipts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    /// How many receipts.
    pub receipts: usize,
    /// Model tokens.
    pub tokens: Amount,
    /// Millionths of a US dollar.
    pub usd_micros: Amount,
    /// Milliseconds. This is not elapsed time, since calls overlap and nest.
    pub wall_ms: Amount,
}

impl<'a> FromIterator<&'a [Amount; 3]> for Totals {
    fn from_iter<I: IntoIterator<Item = &'a [Amount; 3]>>(costs: I) -> Self {
        let (mut receipts, mut sums) = (0, <[Sum; 3]>::default());
        for cost in costs {
            receipts += 1;
            sums.iter_mut().zip(cost).for_each(|(sum, amount)| sum.add(amount));
        }
        let [tokens, usd_micros, wall_ms] = sums.map(Sum::finish);
        Self { receipts, tokens, usd_micros, wall_ms }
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
