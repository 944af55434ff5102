//! Where a gateway's parcels go: the journal, the files beside it, kept content and the log.

use std::{fs::File, io::Write, sync::Arc};

use vitni::{log::Entry, mcp::Parcel};
use vitni_store::{ContentDir, Journal, LogWriter, SideFile};

use super::tasks::TaskFolder;

pub(super) type Fault = Box<dyn std::error::Error + Send + Sync>;

#[derive(Clone, Default)]
pub(super) struct Disk {
    pub(super) journal: Option<Arc<Journal>>,
    pub(super) log: Option<Arc<LogWriter>>,
    pub(super) content: Option<ContentDir>,
    pub(super) tasks: Option<TaskFolder>,
}

impl Disk {
    /// Writes parcels of one kind, and waits for the disk. Gives the proofs of log entries.
    pub(super) fn write(&self, parcels: &[Arc<Parcel>]) -> Result<Vec<String>, Fault> {
        let lines: Vec<_> = parcels.iter().flat_map(|parcel| parcel.lines()).collect();
        match (&*parcels[0], self) {
            (Parcel::Receipt(_) | Parcel::Accepted(_), Self { journal: Some(journal), .. }) => {
                journal.append_all(&lines)?;
            }
            (Parcel::LogEntry(_), Self { log: Some(log), .. }) => {
                let entries = lines.iter().map(|signed| Entry::of(signed));
                let proofs = log.append(&entries.collect::<Result<Vec<_>, _>>()?)?;
                return Ok(proofs.iter().map(ToString::to_string).collect());
            }
            (Parcel::Content(kept), Self { content: Some(content), .. }) => {
                content.keep(kept.hash, &kept.bytes)?;
            }
            (Parcel::Task(name, record), Self { tasks: Some(tasks), .. }) => {
                tasks.save(name, record.as_deref())?;
            }
            (Parcel::Refused(line), Self { journal: Some(journal), .. }) => {
                let path = SideFile::Refused.beside(journal.path());
                let append = |mut file: File| {
                    file.write_all(format!("{line}\n").as_bytes()).and_then(|()| file.sync_data())
                };
                (File::options().create(true).append(true).open(&path).and_then(append))
                    .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            }
            _ => return Err("the gateway has no place for what it was to record".into()),
        }
        Ok(Vec::new())
    }

    /// Logs what the journal has and the log lacks, if there are both.
    pub(super) fn catch_up(&self) -> Result<(), vitni_store::StoreError> {
        match (&self.log, &self.journal) {
            (Some(log), Some(journal)) => log.catch_up_with(journal).map(drop),
            _ => Ok(()),
        }
    }
}
