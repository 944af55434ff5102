//! A report as JSON.

use alloc::{string::String, vec::Vec};

use super::{Change, CheckReport, Correction, Ending, RejectedLine, Report, SetReport, Signed};
use crate::encoding::json::{self, Canonical, Error, Object, Writer};

impl Report {
    /// One JSON object, on one line.
    pub fn to_json(&self) -> String {
        json::infallible_text(&Object(&[
            ("caveats", &self.caveats().collect::<Vec<_>>()),
            ("checks", &self.checks),
            ("corrections", &self.corrections),
            ("damaged_documents", &self.damaged_documents),
            ("log_faults", &self.log_faults),
            ("rejected_lines", &self.rejected_lines),
            ("set", &self.set),
            ("verdict", &self.decision()),
        ]))
    }
}

impl Canonical for CheckReport {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        let [exit_status, signal] = self.ending.map(Ending::members).unwrap_or_default();
        Object(&[
            ("acceptances", &self.acceptances),
            ("changes", &self.changes),
            ("definition", &self.definition),
            ("details", &self.details),
            ("exit_status", &exit_status),
            ("files", &self.files),
            ("name", &self.definition.name()),
            ("run", &self.run),
            ("signal", &signal),
            ("state", &self.state),
        ])
        .write(writer)
    }
}

impl Canonical for Change {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        Object(&[("change", &self.kind), ("path", &self.path)]).write(writer)
    }
}

impl Canonical for Signed {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        Object(&[
            ("kid", &self.kid),
            ("line", &self.line),
            ("performer_id", &self.performer_id),
            ("receipt_id", &self.receipt_id),
            ("ts", &self.ts),
        ])
        .write(writer)
    }
}

impl Canonical for SetReport {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        Object(&[
            ("acceptance", &self.acceptance),
            ("approver", &self.approver),
            ("details", &self.problem.iter().chain(&self.differences).collect::<Vec<_>>()),
        ])
        .write(writer)
    }
}

impl Canonical for Correction {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        let Self { by, check, kind, withdrawn } = self;
        Object(&[("by", by), ("check", check), ("kind", kind), ("withdrawn", withdrawn)])
            .write(writer)
    }
}

impl Canonical for RejectedLine {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        let Self { line, rejection, .. } = self;
        Object(&[("detail", &rejection.detail()), ("line", line), ("reason", &rejection.reason())])
            .write(writer)
    }
}
