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
pub(crate) struct Table<const N: usize> {
    pub(crate) columns: [(&'static str, Align); N],
    pub(crate) rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    pub(crate) fn write_text(&self, out: &mut impl Write, indent: &str) -> io::Result<()> {
        let headings = self.columns.map(|(heading, _)| heading.to_owned());
        let width = |column: usize| {
            self.rows.iter().chain([&headings]).map(|row| row[column].width().min(MAX_WIDTH)).max()
        };
        let widths: [_; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
        let line = |row: &[String; N]| {
            let cells =
                row.iter().zip(widths).zip(self.columns).map(|((cell, width), (_, align))| {
                    let padding = " ".repeat(width.saturating_sub(cell.width()));
                    if align == Align::Left {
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
        writeln!(out, "| {} |", self.columns.map(|(heading, _)| heading).join(" | "))?;
        writeln!(
            out,
            "|{}|",
            self.columns
                .map(|(_, align)| if align == Align::Left { "---" } else { "--:" })
                .join("|")
        )?;
        self.rows.iter().try_for_each(|row| writeln!(out, "| {} |", row.join(" | ")))
    }
}
