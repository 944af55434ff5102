//! How things are shown to a person.

mod colour;
pub(crate) mod escape;
mod progress;
mod table;

use std::{
    fmt::Display,
    io::{self, BufWriter, Write},
    path::Path,
};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use same_file::Handle;
use vitni::{Hash, Status, members::Amount, text::Printable};

use crate::exit::advise;
use colour::paint;
pub(crate) use colour::{bad, faint, good, notable, strong};
pub(crate) use progress::{advance, beside, counting_bar, progress_bar};
pub(crate) use table::{Align, Table};

/// Buffered stdout. Flush it, so that an error is not lost.
pub(crate) fn stdout() -> impl Write + Send {
    BufWriter::with_capacity(1 << 16, AutoStream::always(io::stdout()))
}

/// An input must not be the file that stdout goes to: `>` has emptied it, and `>>` would spoil it.
pub(crate) fn refuse_as_input(path: &Path) -> anyhow::Result<()> {
    let is_stdout = || Some(Handle::from_path(path).ok()? == Handle::stdout().ok()?);
    if path.is_file() && is_stdout() == Some(true) {
        let error = format!("{} is also where the output goes", path.display());
        return Err(advise(
            error,
            "Send the output to another file. If it went there by >, the shell has emptied this one.",
        ));
    }
    Ok(())
}

/// Prints all of a command's result.
pub(crate) fn print(text: impl Display) -> anyhow::Result<()> {
    let mut out = stdout();
    write!(out, "{text}")?;
    Ok(out.flush()?)
}

/// Millionths of a dollar, exactly: `$1,200.50`, `$0.00015`.
pub(crate) fn dollars(micros: &Amount) -> String {
    let digits = micros.to_string();
    let digits = "0".repeat(7_usize.saturating_sub(digits.len())) + &digits;
    let (whole, fraction) = digits.split_at(digits.len() - 6);
    let (cents, rest) = fraction.split_at(2);
    ["$", &grouped(whole), ".", cents, rest.trim_end_matches('0')].concat()
}

/// A number with commas between its thousands.
pub(crate) fn grouped(number: impl Display) -> String {
    let digits = number.to_string();
    let mut text = String::with_capacity(digits.len() * 4 / 3);
    for (index, digit) in digits.char_indices() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 receipt`, `2,000 receipts`.
pub(crate) fn count(number: impl Display, noun: &str) -> String {
    let number = grouped(number);
    [number.as_str(), " ", noun, if number == "1" { "" } else { "s" }].concat()
}

/// `840 ms`, `2.5 s`, `3 min 20 s`, `2 h 5 min`.
pub(crate) fn duration(millis: &Amount) -> String {
    match millis.to_u64() {
        Some(ms @ ..1000) => format!("{ms} ms"),
        Some(ms @ ..60_000) => format!("{}.{} s", ms / 1000, ms % 1000 / 100),
        Some(ms @ ..3_600_000) => format!("{} min {} s", ms / 60_000, ms % 60_000 / 1000),
        Some(ms) => format!("{} h {} min", grouped(ms / 3_600_000), ms % 3_600_000 / 60_000),
        None => format!("{} ms", grouped(millis)),
    }
}

/// `$0.0125, 1,200 tokens, 840 ms`.
pub(crate) fn cost(tokens: &Amount, usd_micros: &Amount, wall_ms: &Amount) -> String {
    [&dollars(usd_micros), ", ", &count(tokens, "token"), ", ", &duration(wall_ms)].concat()
}

/// A receipt's own status, or `started` for one that has no outcome.
pub(crate) fn status(status: Option<Status>) -> String {
    status.map_or("started".into(), |status| status.to_string())
}

/// [`status`], highlighted if it is not a success.
pub(crate) fn painted_status(of_receipt: Option<Status>) -> impl Display {
    let is_failure = of_receipt.is_some_and(|status| status != Status::Ok);
    paint(
        if is_failure { AnsiColor::Yellow.on_default() } else { Style::new() },
        status(of_receipt),
    )
}

/// `mcp:add by srv-demo`.
pub(crate) fn action(method: &str, performer_id: &str) -> String {
    format!("{} by {}", Printable(method), Printable(performer_id))
}

/// Enough of a receipt's id to tell it from millions of others. `--where id=` takes it.
pub(crate) fn short_id(id: Hash) -> String {
    id.to_string()[..12].into()
}
