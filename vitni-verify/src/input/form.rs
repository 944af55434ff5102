//! Tells a file of receipts from a file in some other form. Rejecting a line accuses someone, so
//! nothing is said of a file's lines until one of them is in a form that we read.

use std::mem;

use vitni::{input::Found, text::Printable};

use super::sources::{Source, first_few};
use crate::exit::{advise, tell};

/// How many lines of no known form may come before a file's first receipt.
const MAX_FOREIGN_LINES: usize = 10_000;

/// What some lines show of their file's form.
#[derive(Default)]
pub(super) struct Sign {
    /// Whether any line has a receipt, or a damaged one.
    has_receipts: bool,
    /// How many lines are of no known form.
    foreign_lines: usize,
    /// What is wrong with the first of those lines.
    cause: Option<String>,
}

impl Sign {
    pub(super) fn of(found: &[Found]) -> Self {
        let foreign = || found.iter().filter(|found| found.is_foreign);
        let cause = |found: &Found| {
            Some(format!("on line {}, {}", found.line, found.signed.as_ref().err()?.detail()))
        };
        let foreign_lines = foreign().count();
        let cause = foreign().next().and_then(cause);
        Self { has_receipts: found.len() > foreign_lines, foreign_lines, cause }
    }
}

/// Holds back the results of each file's batches until the file is known to hold receipts.
pub(super) struct Forms<T> {
    is_extracting: bool,
    /// What the current file has shown so far, and its results that are held back.
    sign: Sign,
    held: Vec<T>,
    /// The files that held no receipts, each with why.
    unread: Vec<String>,
    /// The files that held no receipts and need not, each with what to say of it.
    excused: Vec<(String, &'static str)>,
    any_has_receipts: bool,
    /// Whether some file has both receipts and lines of no known form.
    any_is_mixed: bool,
}

impl<T> Forms<T> {
    pub(super) fn new(is_extracting: bool) -> Self {
        let (sign, held, unread, excused, any_has_receipts, any_is_mixed) = Default::default();
        Self { is_extracting, sign, held, unread, excused, any_has_receipts, any_is_mixed }
    }

    /// Takes the result of a batch, and gives back those that can now be delivered.
    pub(super) fn release(
        &mut self,
        source: &Source,
        more: Sign,
        result: T,
    ) -> anyhow::Result<Vec<T>> {
        self.sign.has_receipts |= more.has_receipts;
        self.sign.foreign_lines += more.foreign_lines;
        self.sign.cause = self.sign.cause.take().or(more.cause);
        if self.sign.has_receipts || more.foreign_lines > 0 {
            self.held.push(result);
        }
        if self.sign.has_receipts {
            return Ok(mem::take(&mut self.held));
        } else if self.sign.foreign_lines > MAX_FOREIGN_LINES {
            let name =
                format!("the first {MAX_FOREIGN_LINES} lines of {}", self.with_cause(source));
            return Err(self.no_receipts(&[name]));
        }
        Ok(Vec::new())
    }

    pub(super) fn end_file(&mut self, source: &Source, is_empty: bool) {
        let name = Printable(&source.name).to_string();
        if self.sign.has_receipts {
            self.any_has_receipts = true;
            self.any_is_mixed |= self.sign.foreign_lines > 0;
        } else if is_empty && source.may_be_empty {
            self.excused.push((name, "is empty"));
        } else if source.is_key_file_in_folder() {
            self.excused.push((name, "holds keys and no receipts, and was left out"));
        } else if self.is_extracting && self.sign.foreign_lines == 0 {
            // Not every file of a log has a receipt in it.
            self.excused.push((name, "has no receipts"));
        } else {
            self.unread.push(self.with_cause(source));
        }
        (self.sign, self.held) = Default::default();
    }

    /// Fails if some file held no receipts. With `warns`, tells of those that were allowed to.
    pub(super) fn finish(self, needs_receipts: bool, warns: bool) -> anyhow::Result<()> {
        if !self.unread.is_empty() {
            return Err(self.no_receipts(&self.unread));
        } else if needs_receipts && !self.any_has_receipts {
            let names: Vec<_> = self.excused.iter().map(|(name, _)| name.clone()).collect();
            return Err(self.no_receipts(&names));
        } else if !warns {
            return Ok(());
        }
        for (name, state) in &self.excused {
            tell(format_args!("Warning: {name} {state}."));
        }
        if self.any_is_mixed && !self.is_extracting {
            tell(
                "hint: if the input is an export or a log, with other lines among the receipts, add --extract.",
            );
        }
        Ok(())
    }

    fn with_cause(&self, source: &Source) -> String {
        let cause = self.sign.cause.as_ref().map(|cause| format!(" ({cause})"));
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
