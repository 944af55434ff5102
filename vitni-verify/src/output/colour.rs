//! Colour and emphasis, which appear only on a terminal.

use std::{
    fmt::{self, Display},
    io,
    sync::LazyLock,
};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};

/// Whether stdout is a terminal that shows colour, and `NO_COLOR` is not set.
static HAS_COLOUR: LazyLock<bool> =
    LazyLock::new(|| AutoStream::choice(&io::stdout()) != ColorChoice::Never);

pub(super) fn paint(style: Style, text: impl Display) -> impl Display {
    Painted(if *HAS_COLOUR { style } else { Style::new() }, text)
}

struct Painted<T>(Style, T);

impl<T: Display> Display for Painted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(style, text) = self;
        if style.is_plain() { text.fmt(f) } else { write!(f, "{style}{text}{style:#}") }
    }
}

pub(crate) fn good(text: impl Display) -> impl Display {
    paint(AnsiColor::Green.on_default().bold(), text)
}

pub(crate) fn bad(text: impl Display) -> impl Display {
    paint(AnsiColor::Red.on_default().bold(), text)
}

pub(crate) fn notable(text: impl Display) -> impl Display {
    paint(AnsiColor::Yellow.on_default(), text)
}

pub(crate) fn strong(text: impl Display) -> impl Display {
    paint(Style::new().bold(), text)
}

pub(crate) fn faint(text: impl Display) -> impl Display {
    paint(Style::new().dimmed(), text)
}
