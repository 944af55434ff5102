//! Printing what the libraries, and the commands that keep running, say through `tracing`.

use std::{fmt::Debug, sync::OnceLock};

use tracing::{Event, Level, Subscriber, field::Field};
use tracing_subscriber::{
    filter::Targets,
    layer::{Context, Layer, SubscriberExt},
    util::SubscriberInitExt,
};
use vitni::Timestamp;

static FORMAT: OnceLock<LogFormat> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    /// An object a line, with time, level and message
    Json,
}

/// From now on, prints each message of our own crates as a line on stderr.
pub(crate) fn print_to_stderr() {
    let ours = Targets::new().with_target("vitni", Level::INFO);
    tracing_subscriber::registry().with(Printer.with_filter(ours)).init();
}

pub(crate) fn set_format(format: LogFormat) {
    _ = FORMAT.set(format);
}

struct Printer;

impl<S: Subscriber> Layer<S> for Printer {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut message = String::new();
        event.record(&mut |_: &Field, value: &dyn Debug| message += &format!("{value:?}"));
        let line = if FORMAT.get() == Some(&LogFormat::Json) {
            let (time, level) =
                (Timestamp::now(), event.metadata().level().as_str().to_lowercase());
            serde_json::json!({"time": time.to_string(), "level": level, "message": message})
                .to_string()
        } else {
            format!("vitni: {message}")
        };
        vitni_mcp::stderr::write_line(&line);
    }
}
