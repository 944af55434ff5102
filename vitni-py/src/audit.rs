//! Verifies the receipts in files, and audits them.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    mem,
    path::{Path, PathBuf},
};

use pyo3::{
    prelude::*,
    pybacked::{PyBackedBytes, PyBackedStr},
    types::PyDict,
};
use vitni::{
    Expect, Timestamp,
    audit::{Audit, Zone},
    bindings::{self, to_json},
    input::{self, Splitter},
    verdict,
};

use crate::{
    error::{invalid, unreadable},
    json,
    verifier::{Expected, Verdict, Verifier},
};

/// About a thousand receipts, after each of which Ctrl-C is heeded.
const READ_BYTES: u64 = 1 << 20;

#[derive(FromPyObject)]
pub(crate) enum Source {
    Bytes(PyBackedBytes),
    File(PathBuf),
    Lines(Vec<PyBackedStr>),
}

impl Source {
    fn open(self) -> io::Result<impl Read> {
        vitni_store::decompressed_text(match self {
            Self::Bytes(bytes) => Box::new(Cursor::new(bytes)),
            Self::File(path) => Box::new(File::open(path)?),
            Self::Lines(lines) => {
                let lines: Vec<_> =
                    lines.iter().map(|it| it.trim_end_matches(['\r', '\n'])).collect();
                Box::new(Cursor::new(lines.join("\n")))
            }
        })
    }

    /// Hands `take` the verdict on each receipt, in order. Says whether the source has text, and none
    /// that looks like a receipt.
    fn verify(
        self,
        name: &str,
        verifier: &Verifier,
        expect: &Expect,
        mut take: impl FnMut(verdict::Verdict),
    ) -> PyResult<bool> {
        let failed = |cause| unreadable(Path::new(name), cause);
        let (mut stream, mut splitter) = (self.open().map_err(failed)?, Splitter::default());
        let (mut piece, mut is_foreign) = (Vec::new(), None);
        loop {
            let mut records = Vec::new();
            piece.clear();
            match stream.by_ref().take(READ_BYTES).read_to_end(&mut piece).map_err(failed)? {
                0 => mem::take(&mut splitter).finish(&mut records),
                _ => splitter.push(&piece, &mut records),
            }
            input::with_receipts(&records, |found| {
                found.iter().for_each(|it| *is_foreign.get_or_insert(true) &= it.is_foreign);
                verifier.inner.verify_found(found, expect).into_iter().for_each(&mut take);
            });
            if splitter.is_endless() {
                return Err(invalid(format_args!("{name} has a line of over 1 GiB")));
            } else if piece.is_empty() {
                break;
            }
            Python::attach(|py| py.check_signals())?;
        }
        Ok(is_foreign == Some(true))
    }
}

/// A rejection would accuse someone of a file that is simply of another kind.
fn no_receipts(name: &str) -> PyErr {
    invalid(format_args!("{name} holds no receipts"))
}

#[pyfunction]
pub(crate) fn verify_in(
    py: Python,
    verifier: &Verifier,
    name: &str,
    source: Source,
    expected: Expected,
) -> PyResult<Vec<Verdict>> {
    let mut verdicts = Vec::new();
    let keep = |verdict: verdict::Verdict| verdicts.push(Verdict(verdict.result));
    // Lines may be a small part of a file, such as one line that is damaged or blank.
    let is_whole_file = !matches!(source, Source::Lines(_));
    let is_foreign =
        py.detach(|| expected.with(|it| source.verify(name, verifier, it, keep)))??;
    // An empty list would pass a test that all of its verdicts are valid.
    let has_none = is_foreign || verdicts.is_empty();
    if has_none && is_whole_file { Err(no_receipts(name)) } else { Ok(verdicts) }
}

/// The report, as JSON. `zone` is a name, and a function from Unix time to seconds ahead of UTC.
#[pyfunction]
pub(crate) fn audit(
    verifier: &Verifier,
    sources: Vec<(String, Source)>,
    query: &Bound<PyDict>,
    zone: Option<(String, Py<PyAny>)>,
    expected: Expected,
) -> PyResult<String> {
    let zone = zone.map_or_else(Zone::default, |(name, offset)| python_zone(&name, offset));
    let py = query.py();
    let query = json::read_options(query, bindings::QUERY_NAMES, |it| bindings::query(it, zone))?;
    py.detach(|| {
        let mut audit = Audit::new();
        for (name, source) in sources {
            let add = |verdict| audit.add(&name, &verdict);
            if expected.with(|expect| source.verify(&name, verifier, expect, add))?? {
                return Err(no_receipts(&name));
            }
        }
        Ok(to_json(&audit.answer(query)))
    })
}

/// A moment outside Python's years, 1 to 9999, is taken to be in UTC.
fn python_zone(name: &str, offset: Py<PyAny>) -> Zone {
    Zone::new(name, move |moment: Timestamp| {
        let seconds = moment.unix_millis().div_euclid(1000);
        Python::attach(|py| offset.bind(py).call1((seconds,))?.extract()).unwrap_or(0)
    })
}
