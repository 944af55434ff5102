use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::colour::faint;

/// One long cell does not widen its column past this.
const MAX_WIDTH: usize = 60;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Align {
    Left,
    Right,
}

/// Rows of cells that are already safe to print.
pub(crate) struct Table {
    pub(crate) columns: Vec<(&'static str, Align)>,
    pub(crate) rows: Vec<Vec<String>>,
}

impl Table {
    pub(crate) fn new(
        columns: impl IntoIterator<Item = (&'static str, Align)>,
        rows: impl Iterator<Item = impl IntoIterator<Item = String>>,
    ) -> Self {
        Self { columns: Vec::from_iter(columns), rows: rows.map(Vec::from_iter).collect() }
    }

    pub(crate) fn drop_last_column_if_empty(&mut self) {
        if self.rows.iter().all(|row| row.last().is_some_and(String::is_empty)) {
            self.columns.pop();
            self.rows.iter_mut().for_each(|row| _ = row.pop());
        }
    }

    pub(crate) fn write_text(&self, out: &mut impl Write, indent: &str) -> io::Result<()> {
        let headings: Vec<_> =
            self.columns.iter().map(|(heading, _)| heading.to_string()).collect();
        let width = |column: usize| {
            self.rows.iter().chain([&headings]).map(|row| row[column].width().min(MAX_WIDTH)).max()
        };
        let widths: Vec<_> = (0..headings.len()).filter_map(width).collect();
        let line = |row: &[String]| {
            let cells =
                row.iter().zip(&widths).zip(&self.columns).map(|((cell, width), (_, align))| {
                    let padding = " ".repeat(width.saturating_sub(cell.width()));
                    if *align == Align::Left {
                        format!("{cell}{padding}")
                    } else {
                        format!("{padding}{cell}")
                    }
                });
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        writeln!(out, "{indent}{}", faint(line(&headings)))?;
        self.rows.iter().try_for_each(|row| writeln!(out, "{indent}{}", line(row)))
    }

    pub(crate) fn write_markdown(&self, out: &mut impl Write) -> io::Result<()> {
        let (headings, rules): (Vec<_>, Vec<_>) = (self.columns.iter())
            .map(|(heading, align)| (*heading, if *align == Align::Left { "---" } else { "--:" }))
            .unzip();
        writeln!(out, "| {} |\n|{}|", headings.join(" | "), rules.join("|"))?;
        self.rows.iter().try_for_each(|row| writeln!(out, "| {} |", row.join(" | ")))
    }
}
