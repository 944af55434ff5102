//! Sets a folder up as a project.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

use crate::{
    Definition, GateError, Project, config,
    files::Worktree,
    rules::{Files, ProjectFiles},
    store::{FOLDER, JOURNAL, LOCK, Store},
};

const ATTRIBUTES: &str = ".gitattributes";

impl Project {
    /// Writes a `vitni.toml` that declares `check`, and tells git how to treat `.vitni`. Returns the
    /// project, and the files that an acceptance would now sign.
    ///
    /// # Errors
    ///
    /// If the folder has a `vitni.toml` already, the check is not valid, or a file cannot be read
    /// or written.
    pub fn init(
        folder: impl AsRef<Path>,
        check: &Definition,
    ) -> Result<(Self, ProjectFiles), GateError> {
        let (folder, text) = (folder.as_ref(), config::write(check));
        let path = folder.join(config::FILE_NAME);
        if path.symlink_metadata().is_ok() {
            return Err(GateError::ConfigExists(path));
        }
        // Whatever would stop the other commands should show before anything is written.
        let checks = config::parse(&path, text.as_bytes())?;
        let tree = Worktree::open(folder)?;
        let all = tree.hash_project(tree.list_project()?, &checks, &[])?;
        let files = tree.project_files(check, all, &Files::new(), None)?;
        Store::new(folder).refuse_links()?;

        // Branches only ever add lines to the journal, so a merge should keep those of both.
        add_line(&folder.join(ATTRIBUTES), &format!("{FOLDER}/{JOURNAL} merge=union"))?;
        let store = folder.join(FOLDER);
        fs::create_dir_all(&store).map_err(GateError::io("create", &store))?;
        // All but the lock has to be committed, even in a project that ignores `*.jsonl` or `content`.
        for line in ["!*", LOCK] {
            add_line(&store.join(".gitignore"), line)?;
        }
        (File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())))
            .map_err(GateError::io("write", &path))?;
        Ok((Self::open(path)?, files))
    }

    /// Of the paths that [`init`](Self::init) writes, which all have to be committed, those that git
    /// ignores.
    ///
    /// # Errors
    ///
    /// If the git repository cannot be read.
    pub fn ignored_by_git(&self) -> Result<Vec<&'static str>, GateError> {
        let (tree, mut ignored) = (Worktree::open(&self.root)?, Vec::new());
        for path in [config::FILE_NAME, ATTRIBUTES, FOLDER] {
            if tree.is_ignored(path)? {
                ignored.push(path);
            }
        }
        Ok(ignored)
    }
}

/// Adds a line to a file that lacks it, with the line end that the file uses.
fn add_line(path: &Path, line: &str) -> Result<(), GateError> {
    if path.symlink_metadata().is_ok_and(|it| !it.is_file()) {
        return Err(GateError::LinkInStore(path.into()));
    }
    let add = || {
        let mut file = File::options().append(true).create(true).open(path)?;
        let bytes = vitni_store::read_limited(path, config::MAX_BYTES)?;
        let text = String::from_utf8_lossy(&bytes);
        if text.lines().any(|old| old.trim() == line) {
            return io::Result::Ok(());
        }
        let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let start = if text.is_empty() || text.ends_with('\n') { "" } else { end };
        file.write_all([start, line, end].concat().as_bytes())
    };
    add().map_err(GateError::io("add a line to", path))
}
