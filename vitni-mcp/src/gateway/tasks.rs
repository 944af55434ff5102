//! The folder beside the journal in which a proxy keeps its tasks.

use std::{fs, io, path::PathBuf, sync::Arc, thread, time::Duration};

use vitni::Hash;
use vitni_store::{ContentDir, Journal, SideFile};

use super::{Core, disk::Fault};

/// How often the stored tasks are searched for those whose time is up.
const TASK_SWEEP: Duration = Duration::from_secs(60 * 60);

impl Core {
    /// Has tasks outlive the process, if there is a journal to keep them beside. With
    /// `tasks_go_on`, the server outlives it too, so closing does not end them.
    pub(crate) fn keep_tasks(&self, tasks_go_on: bool) {
        let mut state = self.state();
        let Some(journal) = state.disk.journal.clone() else { return };
        let role = state.key.as_ref().map(|key| format!("signer {}", key.performer.id()));
        let folder = TaskFolder::new(&journal, role.as_deref().unwrap_or("checker"));
        let (for_relay, gateway) = (folder.clone(), Arc::downgrade(&**self));
        state.relay.keep_tasks(move |name| for_relay.read(name));
        Arc::make_mut(&mut state.disk).tasks = Some(folder.clone());
        state.tasks_go_on = tasks_go_on;
        thread::spawn(move || {
            while let Some(gateway) = gateway.upgrade() {
                folder
                    .records()
                    .for_each(|record| gateway.act(|relay, now| relay.expire_task(&record, now)));
                drop(gateway);
                thread::sleep(TASK_SWEEP);
            }
        });
    }
}

/// The records of one gateway's tasks, a file each. The folder is made when the first is saved.
#[derive(Clone)]
pub(super) struct TaskFolder(PathBuf);

impl TaskFolder {
    /// Gateways that share a journal share their tasks only if they have the same `role`.
    fn new(journal: &Journal, role: &str) -> Self {
        Self(SideFile::Tasks.beside(journal.path()).join(Hash::of(role).to_string()))
    }

    fn read(&self, name: &Hash) -> Option<Vec<u8>> {
        fs::read(self.0.join(name.to_string())).ok()
    }

    fn records(&self) -> impl Iterator<Item = Vec<u8>> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        entries.filter_map(|entry| self.read(&entry.file_name().to_str()?.parse().ok()?))
    }

    pub(super) fn save(&self, name: &Hash, record: Option<&str>) -> Result<(), Fault> {
        let Some(record) = record else {
            let removed = fs::remove_file(self.0.join(name.to_string()));
            let fault = removed.err().filter(|error| error.kind() != io::ErrorKind::NotFound);
            return fault.map_or(Ok(()), |error| {
                Err(format!("cannot remove a task's record: {error}").into())
            });
        };
        self.0.parent().map(ContentDir::create).transpose()?;
        Ok(ContentDir::create(&self.0)?.keep(*name, record.as_bytes())?)
    }
}
