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
    hidden_bar(total, template)
}

/// A bar over a number of things, hidden to begin with. Set its length once that is known.
pub(crate) fn counting_bar(things: &str) -> ProgressBar {
    hidden_bar(None, &format!("{{wide_bar}} {{human_pos}} of {{human_len}} {things}, {{eta}} left"))
}

fn hidden_bar(total: Option<u64>, template: &str) -> ProgressBar {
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
