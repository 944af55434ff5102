//! The receipts that a checker has accepted, so that it accepts none twice.

use alloc::collections::BTreeMap;

use crate::{
    encoding::{Hash, Timestamp},
    receipt::{Reason, Rejection},
};

/// How many receipts are remembered. Those dated before all of them are refused as stale.
const MAX_SEEN: usize = 250_000;

#[derive(Debug, Default)]
pub(super) struct Seen {
    /// The call that each receipt came for.
    calls: BTreeMap<(Timestamp, Hash), u64>,
    forgotten_until: Option<Timestamp>,
}

impl Seen {
    pub(super) fn is_new(&mut self, ts: Timestamp, id: Hash, call: u64) -> Result<bool, Rejection> {
        if self.forgotten_until.is_some_and(|until| ts <= until) {
            let detail = "the receipt is too old to tell whether it has been seen before";
            return Err(Rejection::new(Reason::Stale, detail));
        }
        match self.calls.get(&(ts, id)) {
            Some(earlier) if *earlier == call => return Ok(false),
            Some(_) => {
                let detail = format_args!("the receipt {id} came for an earlier call");
                return Err(Rejection::new(Reason::Replayed, detail));
            }
            None => self.calls.insert((ts, id), call),
        };
        if self.calls.len() > MAX_SEEN {
            self.forgotten_until = self.calls.pop_first().map(|((ts, _), _)| ts);
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_receipt_that_is_forgotten_is_still_refused() {
        let (mut seen, id) = (Seen::default(), Hash::of("id"));
        let mut show = |millis, call| {
            let ts = Timestamp::from_unix_millis(millis).unwrap();
            seen.is_new(ts, id, call).map_err(|rejection| rejection.reason())
        };
        assert!((0..250_000).all(|millis| show(millis, 1) == Ok(true)));
        assert_eq!([show(0, 1), show(0, 2)], [Ok(false), Err(Reason::Replayed)]);
        assert_eq!(show(250_000, 1), Ok(true));
        assert_eq!([show(0, 2), show(1, 2)], [Err(Reason::Stale), Err(Reason::Replayed)]);
    }
}
