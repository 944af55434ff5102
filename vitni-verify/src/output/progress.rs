//! A progress bar on stderr, shown only on a terminal and only for long work.

use std::{
    io::{self, IsTerminal},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const SHOWN_AFTER: Duration = Duration::from_millis(500);

/// A bar over `total` bytes, hidden to begin with.
pub(crate) fn progress_bar(total: Option<u64>) -> ProgressBar {
    let template = if total.is_some() {
        "{wide_bar} {bytes} of {total_bytes}, {eta} left"
    } else {
        "{bytes} read"
    };
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden()).with_style(style)
}

pub(crate) fn advance(bar: &ProgressBar, bytes: u64) {
    bar.inc(bytes);
    if bar.is_hidden() && bar.elapsed() > SHOWN_AFTER && io::stderr().is_terminal() {
        bar.set_draw_target(ProgressDrawTarget::stderr());
    }
}

/// Runs `print` without the bar getting mixed into what it prints.
pub(crate) fn beside<T>(bar: &ProgressBar, print: impl FnOnce() -> T) -> T {
    if !bar.is_hidden() && io::stdout().is_terminal() { bar.suspend(print) } else { print() }
}
