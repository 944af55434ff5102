//! Finds and hashes a project's files.

mod above;
mod git;
mod hash;
mod ignore_rules;
mod patterns;
mod walk;
mod worktree;

use std::sync::Arc;

use rayon::prelude::*;
use vitni::Hash;

use crate::{
    Definition, GateError,
    rules::{Files, InputFile, Manifest, ProjectFiles},
};
pub(crate) use hash::{BUFFER_BYTES, for_each_chunk};
use patterns::{Patterns, split_start};
pub(crate) use walk::{ListedFile, Listing};
pub(crate) use worktree::Worktree;

impl Worktree {
    /// Each check with its inputs as they are now. A file that is in `project`, or that several
    /// checks share, is not read again.
    pub(crate) fn manifests<'a>(
        &self,
        checks: &'a [Definition],
        project: Option<&Files>,
    ) -> Result<Vec<Manifest<'a>>, GateError> {
        let mut manifests: Vec<Manifest> = Vec::new();
        for check in checks {
            let files = match project.filter(|all| !all.is_empty()) {
                Some(all) if self.has_project_as_inputs(check) => all.clone(),
                _ => {
                    let known = project.into_iter().chain(manifests.iter().map(Manifest::files));
                    self.hash_all(self.list_inputs(check)?.files, &known.collect::<Vec<_>>())?
                }
            };
            manifests.push(Manifest::new(check, files));
        }
        Ok(manifests)
    }

    /// Hashes a listing of the project, but for the files that are `known`. If none of `checks` fixes
    /// files, then no verdict rests on the result, and what cannot be read is left out.
    pub(crate) fn hash_project(
        &self,
        listing: Listing,
        checks: &[Definition],
        known: &[&Files],
    ) -> Result<Arc<Files>, GateError> {
        Ok(Arc::new(match checks.iter().any(Definition::fixes_files) {
            true => self.hash_all(listing.without_faults()?.files, known)?,
            false => self.hash_each(listing.files, known).into_iter().flatten().collect(),
        }))
    }

    /// What an acceptance of `check` signs: the project's files, and those of its `inputs` that lie
    /// outside the project.
    ///
    /// The file named `config` is always editable. Acceptances sign what it declares, and one
    /// check's acceptance should outlast an edit to another check.
    pub(crate) fn project_files(
        &self,
        check: &Definition,
        mut files: Arc<Files>,
        inputs: &Files,
        config: Option<String>,
    ) -> Result<ProjectFiles, GateError> {
        for (path, input) in inputs.iter().filter(|(path, _)| is_outside(path)) {
            if !files.contains_key(path) {
                Arc::make_mut(&mut files).insert(path.clone(), input.clone());
            }
        }
        let prefix = self.prefix.clone();
        let editable = Patterns::new(&prefix, check.editable.iter().flatten())?;
        // An edit to an editable file must not count as a change to a link that leads there.
        let links = files.iter().filter_map(|(path, file)| Some((path, file.link.as_ref()?)));
        let by_name_alone: Vec<_> = links
            .filter(|(path, _)| self.target_of(path).is_some_and(|it| editable.is_match(&it)))
            .map(|(path, name)| {
                (path.clone(), InputFile { hash: Hash::of(name), link: Some(name.clone()) })
            })
            .collect();
        if !by_name_alone.is_empty() {
            Arc::make_mut(&mut files).extend(by_name_alone);
        }
        Ok(ProjectFiles::new(files, move |path| {
            let from_top = split_start(&prefix, path).map(|(start, rest)| [start, rest].concat());
            config.as_deref() == Some(path) || from_top.is_some_and(|it| editable.is_match(&it))
        }))
    }

    pub(crate) fn hash_all(
        &self,
        files: Vec<ListedFile>,
        known: &[&Files],
    ) -> Result<Files, GateError> {
        self.hash_each(files, known).into_iter().collect()
    }

    fn hash_each(
        &self,
        files: Vec<ListedFile>,
        known: &[&Files],
    ) -> Vec<Result<(String, InputFile), GateError>> {
        let hash = |buffer: &mut Vec<u8>, file: ListedFile| {
            let hash = match known.iter().find_map(|known| known.get(&file.path)) {
                Some(input) => input.hash,
                None => hash::hash_file(&self.absolute(&file.path), &file, buffer)?,
            };
            Ok((file.path, InputFile { hash, link: file.link.map(|link| link.name) }))
        };
        files.into_par_iter().map_init(|| vec![0; BUFFER_BYTES], hash).collect()
    }
}

/// Whether a path leads out of the project's folder.
pub(crate) fn is_outside(path: &str) -> bool {
    path.starts_with("../")
}
