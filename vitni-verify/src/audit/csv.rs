//! The report as a row for each receipt, or for each group.

use std::io::{self, Write};

use vitni::audit::Report;

pub(super) fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let written = report.write_table(|cells| writer.write_record(cells));
    // Passing the system's own error on lets a closed pipe be told from a full disk.
    written.map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    })?;
    writer.flush()
}
