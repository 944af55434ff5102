//! Prints each row of a list once, in the order asked for.

use std::{
    collections::{BTreeMap, HashSet},
    io::Write,
    mem,
};

use vitni::{Hash, Timestamp, members::Amount, text::Printable, verdict::Verdict};

use crate::{
    exit::{Exit, tell},
    output::{count, faint},
};

/// A list that is not sorted remembers at least so many of its latest rows, to show each only once.
const REMEMBERED_ROWS: usize = 50_000;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Sort {
    /// The earliest first
    Time,
    /// The dearest first
    Cost,
}

/// `--limit` keeps the receipts that rank highest.
pub(super) type Rank = (Amount, Timestamp);

pub(super) struct Row {
    pub(super) rank: Rank,
    pub(super) id: Hash,
    pub(super) text: String,
}

/// Where the rows go.
pub(super) struct Rows<W> {
    out: W,
    sort: Option<Sort>,
    limit: usize,
    /// The line above the first row, until that is printed.
    heading: Option<String>,
    /// The ids of the latest rows, in two generations so that the older can be dropped at once.
    printed: [HashSet<Hash>; 2],
    sorted: BTreeMap<(Rank, Hash), String>,
    rejected: usize,
    is_empty: bool,
}

impl<W: Write> Rows<W> {
    pub(super) fn new(out: W, heading: Option<String>, sort: Option<Sort>, limit: usize) -> Self {
        let (printed, sorted) = Default::default();
        Self { out, sort, limit, heading, printed, sorted, rejected: 0, is_empty: true }
    }

    pub(super) fn note_fault(&mut self, file: &str, Verdict { line, result }: &Verdict) {
        if let Err(rejection) = result {
            self.rejected += 1;
            tell(format_args!("REJECTED {}:{line}  {rejection}", Printable(file)));
        }
    }

    pub(super) fn add(&mut self, row: Row) -> anyhow::Result<()> {
        if self.sort.is_none() {
            return self.print_once(&row);
        }
        self.keep(row);
        Ok(())
    }

    /// Whether there are as many rows as the limit allows.
    pub(super) fn is_full(&self) -> bool {
        self.sorted.len() == self.limit
    }

    pub(super) fn flush(&mut self) -> anyhow::Result<()> {
        Ok(self.out.flush()?)
    }

    /// Of a receipt's copies, one that came with its content has the longest row.
    fn keep(&mut self, Row { rank, id, text }: Row) {
        let kept = self.sorted.entry((rank, id)).or_default();
        if text.len() > kept.len() {
            *kept = text;
        }
        if self.sorted.len() > self.limit {
            self.sorted.pop_first();
        }
    }

    fn print_once(&mut self, row: &Row) -> anyhow::Result<()> {
        let [newer, older] = &mut self.printed;
        if older.contains(&row.id) || !newer.insert(row.id) {
            return Ok(());
        }
        if newer.len() == REMEMBERED_ROWS {
            mem::swap(newer, older);
            newer.clear();
        }
        self.print(&row.text)
    }

    fn print(&mut self, text: &str) -> anyhow::Result<()> {
        self.is_empty = false;
        if let Some(heading) = self.heading.take() {
            writeln!(self.out, "{}", faint(heading))?;
        }
        Ok(writeln!(self.out, "{text}")?)
    }

    pub(super) fn finish(mut self) -> anyhow::Result<Exit> {
        let mut sorted = mem::take(&mut self.sorted).into_values();
        while let Some(text) =
            if self.sort == Some(Sort::Cost) { sorted.next_back() } else { sorted.next() }
        {
            self.print(&text)?;
        }
        self.out.flush()?;
        if self.rejected > 0 {
            tell(format_args!("Left out {} that did not verify.", count(self.rejected, "line")));
        } else if self.is_empty {
            tell("No receipt is selected.");
        }
        Ok(Exit::of_verdict(self.rejected == 0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_gets_no_row_until_its_receipt_is_forgotten() {
        let rank = (Amount::default(), Timestamp::from_unix_millis(0).unwrap());
        let row =
            |n: usize| Row { rank: rank.clone(), id: Hash::of(n.to_le_bytes()), text: "".into() };
        for (between, rows_for_copy) in [(REMEMBERED_ROWS, 0), (2 * REMEMBERED_ROWS, 1)] {
            let mut rows = Rows::new(Vec::new(), None, None, usize::MAX);
            (0..=between).chain([0]).for_each(|n| rows.add(row(n)).unwrap());
            assert_eq!(rows.out.len(), 1 + between + rows_for_copy);
        }
    }
}
