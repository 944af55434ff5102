//! Printing what the libraries warn of through `tracing`.

use std::{fmt, io};

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::{
    fmt::{FmtContext, FormatEvent, FormatFields, format::Writer},
    registry::LookupSpan,
};

/// From now on, prints each warning as a line on stderr.
pub(crate) fn print_to_stderr() {
    let printer = tracing_subscriber::fmt().with_max_level(Level::WARN).with_writer(io::stderr);
    printer.log_internal_errors(false).event_format(Plain).init();
}

/// A message with no time, level or module before it.
struct Plain;

impl<S, F> FormatEvent<S, F> for Plain
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    F: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        context: &FmtContext<S, F>,
        mut line: Writer,
        event: &Event,
    ) -> fmt::Result {
        line.write_str("vitni: warning: ")?;
        context.format_fields(line.by_ref(), event)?;
        line.write_char('\n')
    }
}
