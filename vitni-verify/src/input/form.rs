//! Tells a file of receipts from a file in some other form. Rejecting a line accuses someone, so
//! nothing is said of a file's lines until one of them is in a form that we read.

use std::mem;

use vitni::{input::Found, text::Printable};

use super::sources::{Source, first_few};
use crate::exit::{advise, tell};

/// How many lines of no known form may come before a file's first receipt.
const MAX_FOREIGN_LINES: usize = 10_000;

/// What one batch shows of its file's form.
pub(super) enum Sign {
    /// The batch has a receipt, or a damaged one.
    Receipts,
    /// The batch has so many lines of no known form. The text is what is wrong with the first.
    Foreign(usize, Option<String>),
}

impl Sign {
    pub(super) fn of(found: &[Found]) -> Self {
        if found.iter().any(|found| !found.is_foreign) {
            return Self::Receipts;
        }
        let cause = |found: &Found| {
            Some(format!("on line {}, {}", found.line, found.signed.as_ref().err()?.detail()))
        };
        Self::Foreign(found.len(), found.first().and_then(cause))
    }
}

/// Holds back the results of each file's batches until the file is known to hold receipts.
pub(super) struct Forms<T> {
    is_extracting: bool,
    has_receipts: bool,
    held: Vec<T>,
    foreign_lines: usize,
    cause: Option<String>,
    /// The files that held no receipts, each with why.
    unread: Vec<String>,
    /// The files that may hold no receipts, and did not.
    empty: Vec<String>,
    any_has_receipts: bool,
}

impl<T> Forms<T> {
    pub(super) fn new(is_extracting: bool) -> Self {
        Self {
            is_extracting,
            has_receipts: false,
            held: Vec::new(),
            foreign_lines: 0,
            cause: None,
            unread: Vec::new(),
            empty: Vec::new(),
            any_has_receipts: false,
        }
    }

    /// Takes the result of a batch, and gives back those that can now be delivered.
    pub(super) fn release(
        &mut self,
        source: &Source,
        sign: Sign,
        result: T,
    ) -> anyhow::Result<Vec<T>> {
        match sign {
            Sign::Foreign(0, _) if !self.has_receipts => return Ok(Vec::new()),
            Sign::Foreign(lines, cause) => {
                self.foreign_lines += lines;
                self.cause = self.cause.take().or(cause);
            }
            Sign::Receipts => (self.has_receipts, self.any_has_receipts) = (true, true),
        }
        self.held.push(result);
        if !self.has_receipts && self.foreign_lines > MAX_FOREIGN_LINES {
            let name =
                format!("the first {MAX_FOREIGN_LINES} lines of {}", self.with_cause(source));
            return Err(self.no_receipts(&[name]));
        }
        Ok(if self.has_receipts { mem::take(&mut self.held) } else { Vec::new() })
    }

    pub(super) fn end_file(&mut self, source: &Source, is_empty: bool) {
        if !mem::take(&mut self.has_receipts) {
            let name = self.with_cause(source);
            // Not every file of a log has a receipt in it.
            let is_excused =
                (is_empty && source.may_be_empty) || (self.is_extracting && self.cause.is_none());
            if is_excused { &mut self.empty } else { &mut self.unread }.push(name);
        }
        self.held.clear();
        (self.foreign_lines, self.cause) = (0, None);
    }

    /// Fails if some file held no receipts. With `warns`, tells of those that were allowed to.
    pub(super) fn finish(self, needs_receipts: bool, warns: bool) -> anyhow::Result<()> {
        if !self.unread.is_empty() {
            return Err(self.no_receipts(&self.unread));
        } else if needs_receipts && !self.any_has_receipts {
            return Err(self.no_receipts(&self.empty));
        }
        let state = if self.is_extracting { "has no receipts" } else { "is empty" };
        let empty = self.empty.iter().filter(|_| warns);
        empty.for_each(|name| tell(format_args!("Warning: {name} {state}.")));
        Ok(())
    }

    fn with_cause(&self, source: &Source) -> String {
        let cause = self.cause.as_ref().map(|cause| format!(" ({cause})"));
        format!("{}{}", Printable(&source.name), cause.unwrap_or_default())
    }

    fn no_receipts(&self, names: &[String]) -> anyhow::Error {
        let advice = if self.is_extracting {
            "A signed receipt begins with eyJ, and has to be on one line."
        } else {
            "Give files with a signed receipt on each line, or JSON results or artifacts that carry theirs.\n  \
             To take receipts from anywhere in a line, as in CSV or a log, add --extract."
        };
        advise(format_args!("there are no receipts in {}", first_few(names)), advice)
    }
}
