//! Verifies the receipts that were found in a file.

use alloc::vec::Vec;

use super::Found;
use crate::{
    receipt::{Receipt, Rejection},
    verify::{
        Expect, Request, Verdict, Verifier, bulk,
        compare::{Side, answers, content},
    },
};

impl Verifier {
    /// Verifies what was [found](super::with_receipts) in a file, in order.
    #[must_use = "each receipt has its own verdict"]
    pub fn verify_found(&self, found: &[Found], expect: &Expect) -> Vec<Verdict> {
        let for_companions = expect.for_companions();
        bulk::in_batches(found, |batch| {
            let requests = batch.iter().filter_map(|found| {
                let expect = if found.is_companion { &for_companions } else { expect };
                Some(Request {
                    signed: found.signed.as_ref().ok()?,
                    carrier: found.carrier,
                    proof: found.proof.as_deref(),
                    contents: found.contents.as_deref(),
                    expect,
                })
            });
            let mut results = self.run(&requests.collect::<Vec<_>>()).into_iter();
            let verdict = |found: &Found| {
                let result = found
                    .signed
                    .as_ref()
                    .map_or_else(|fault| Some(Err(fault.clone())), |_| results.next())?;
                Some(Verdict { line: found.line, result })
            };
            batch.iter().filter_map(verdict).collect()
        })
    }
}

impl Found<'_> {
    /// Compares the receipt with the content that it came with, **without verifying it**. Do this
    /// before passing on the receipt alone, since that would hide a mismatch.
    ///
    /// # Errors
    ///
    /// If there is such content, and it is not what the receipt says.
    pub fn compare_unverified(&self) -> Result<(), Rejection> {
        let (bundled, any) = (self.contents.as_deref(), Expect::any());
        let signed =
            self.signed.as_deref().ok().filter(|_| bundled.is_some() || self.carrier.is_some());
        let Some(Ok(receipt)) = signed.map(Receipt::read_unverified) else { return Ok(()) };
        answers(&receipt, &any, bundled)?;
        content(&receipt, Side::Inputs, &any, bundled, None)?;
        content(&receipt, Side::Outputs, &any, bundled, self.carrier).map(drop)
    }
}
