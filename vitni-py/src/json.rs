//! Writes Python values as JSON text, which the core then reads as it reads any other.

use std::path::PathBuf;

use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    sync::PyOnceLock,
    types::{
        PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple, PyType,
    },
};
use vitni::{
    bindings::{OptionError, Options, Spelling},
    content::{Content, ContentHash},
    json::{self, Document, MAX_DEPTH},
};
use vitni_store::read_limited;

use crate::error::{invalid, unreadable};

/// The most that is read of a file that is given as content.
const MAX_FILE_BYTES: usize = 256 << 20;

/// Below this many bytes, work takes less time than winning the GIL back from another thread may.
const BULK_BYTES: usize = 64 << 10;

/// Runs `work`, and lets other threads run meanwhile if it is on many bytes.
pub(crate) fn sized<T: Send>(py: Python, bytes: usize, work: impl FnOnce() -> T + Send) -> T {
    if bytes < BULK_BYTES { work() } else { py.detach(work) }
}

/// The text of a value, which may hold whatever `vitni._values.plain` converts, such as a model.
pub(crate) fn text(value: &Bound<PyAny>) -> PyResult<Vec<u8>> {
    // Most values need no converting, and are written faster without allowing for it.
    strict_text(value).or_else(|_| Writer { text: Vec::new(), converts: true }.finish(value))
}

/// The text of a value that is made of JSON's own types alone.
pub(crate) fn strict_text(value: &Bound<PyAny>) -> PyResult<Vec<u8>> {
    Writer { text: Vec::with_capacity(1000), converts: false }.finish(value)
}

pub(crate) fn parse(text: &[u8]) -> PyResult<Document<'_>> {
    // The error's position is in text that the caller never saw.
    Document::parse(text).map_err(|error| invalid(error.kind()))
}

/// Keyword arguments, which may have only these names.
pub(crate) fn options<'a>(keywords: &'a Document, names: &[&str]) -> PyResult<Options<'a>> {
    Options::spelled(keywords.root(), names, Spelling::Snake)
        .map_err(|unknown| PyTypeError::new_err(unknown.to_string()))
}

/// Has the core read a dict of keyword arguments.
pub(crate) fn read_options<T>(
    keywords: &Bound<PyDict>,
    names: &[&str],
    read: impl FnOnce(Options) -> Result<T, OptionError>,
) -> PyResult<T> {
    read(options(&parse(&text(keywords)?)?, names)?).map_err(invalid)
}

struct Writer {
    text: Vec<u8>,
    converts: bool,
}

impl Writer {
    fn finish(mut self, value: &Bound<PyAny>) -> PyResult<Vec<u8>> {
        self.value(value, 0).map(|()| self.text)
    }

    fn value(&mut self, value: &Bound<PyAny>, depth: usize) -> PyResult<()> {
        // The parser applies the exact limit. This one only keeps the stack small.
        if depth > 2 * MAX_DEPTH {
            return Err(invalid(format_args!(
                "the value holds itself, or nests over {MAX_DEPTH} deep"
            )));
        }
        if let Ok(string) = value.cast::<PyString>() {
            self.string(string)?;
        } else if let Ok(flag) = value.cast::<PyBool>() {
            self.text.extend(if flag.is_true() { "true" } else { "false" }.bytes());
        } else if let Ok(integer) = value.cast::<PyInt>() {
            self.integer(integer)?;
        } else if let Ok(dict) = value.cast::<PyDict>() {
            // Converting a value runs Python code, which might change the dict under its iterator.
            let dict = if self.converts { dict.copy()? } else { dict.clone() };
            self.enclosed(*b"{}", dict, |writer, (name, member)| {
                writer.name(&name)?;
                writer.value(&member, depth + 1)
            })?;
        } else if let Ok(list) = value.cast::<PyList>() {
            self.enclosed(*b"[]", list, |writer, item| writer.value(&item, depth + 1))?;
        } else if value.is_none() {
            self.text.extend(b"null");
        } else if let Ok(float) = value.cast::<PyFloat>() {
            self.float(float.value())?;
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            self.enclosed(*b"[]", tuple, |writer, item| writer.value(&item, depth + 1))?;
        } else if self.converts {
            static PLAIN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
            let plain = PLAIN.import(value.py(), "vitni._values", "plain")?;
            self.value(&plain.call1((value,))?, depth + 1)?;
        } else {
            return Err(PyTypeError::new_err(format!("{} is not a JSON type", type_of(value)?)));
        }
        Ok(())
    }

    fn enclosed<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> PyResult<()>,
    ) -> PyResult<()> {
        self.text.push(open);
        for (index, item) in items.into_iter().enumerate() {
            self.text.extend((index > 0).then_some(b','));
            write(self, item)?;
        }
        self.text.push(close);
        Ok(())
    }

    /// An integer is written as a string, as `json.dumps` sends it.
    fn name(&mut self, name: &Bound<PyAny>) -> PyResult<()> {
        match name.cast::<PyString>() {
            Ok(string) => self.string(string)?,
            Err(_) if name.is_exact_instance_of::<PyInt>() => self.string(&name.str()?)?,
            Err(_) => {
                let kind = type_of(name)?;
                return Err(PyTypeError::new_err(format!("a dict's key is a {kind}, not a str")));
            }
        }
        self.text.push(b':');
        Ok(())
    }

    fn string(&mut self, string: &Bound<PyString>) -> PyResult<()> {
        serde_json::to_writer(&mut self.text, utf8(string)?).map_err(invalid)
    }

    fn integer(&mut self, integer: &Bound<PyInt>) -> PyResult<()> {
        if let Ok(small) = integer.extract::<i64>() {
            self.text.extend(itoa::Buffer::new().format(small).bytes());
        } else {
            // A subclass, such as an enum, may have a `repr` of its own.
            let digits = integer.py().get_type::<PyInt>().call_method1("__repr__", (integer,))?;
            self.text.extend(digits.extract::<&str>()?.bytes());
        }
        Ok(())
    }

    fn float(&mut self, float: f64) -> PyResult<()> {
        if !float.is_finite() {
            return Err(invalid(format_args!("JSON has no number {float}")));
        }
        serde_json::to_writer(&mut self.text, &float).map_err(invalid)
    }
}

/// Python's own error would keep the whole string, which may be a secret.
fn utf8<'a>(string: &'a Bound<PyString>) -> PyResult<&'a str> {
    string.to_str().map_err(|_| invalid("a string holds a lone surrogate, which UTF-8 cannot"))
}

fn type_of(value: &Bound<PyAny>) -> PyResult<String> {
    Ok(value.get_type().name()?.to_string())
}

/// An action's inputs or outputs.
#[derive(Default)]
pub(crate) struct Given {
    pub(crate) bytes: Vec<u8>,
    /// Whether the bytes are the text of a value, and not bytes that the caller gave.
    is_value: bool,
}

impl Given {
    /// Bytes and strings stand for themselves, a path for its file's bytes, and the rest for JSON.
    pub(crate) fn of(content: &Bound<PyAny>) -> PyResult<Self> {
        static PATH: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let py = content.py();
        if content.is_instance_of::<PyDict>()
            || !content.is_instance(PATH.import(py, "os", "PathLike")?)?
        {
            return Self::of_result(content);
        }
        let path: PathBuf = content.extract()?;
        let bytes = py
            .detach(|| read_limited(&path, MAX_FILE_BYTES))
            .map_err(|cause| unreadable(&path, cause))?;
        Ok(Self { bytes, is_value: false })
    }

    /// The same for what a function returned, where a path is only a name.
    pub(crate) fn of_result(content: &Bound<PyAny>) -> PyResult<Self> {
        let bytes = if let Ok(bytes) = content.cast::<PyBytes>() {
            bytes.as_bytes().into()
        } else if let Ok(string) = content.cast::<PyString>() {
            utf8(string)?.into()
        } else if let Ok(bytes) = content.cast::<PyByteArray>() {
            bytes.to_vec()
        } else {
            return Ok(Self { bytes: text(content)?, is_value: true });
        };
        Ok(Self { bytes, is_value: false })
    }

    /// Takes the content out of keyword arguments, and leaves the name of its form for the core.
    pub(crate) fn take(keywords: &Bound<PyDict>, name: &Bound<PyString>) -> PyResult<Self> {
        let Some(content) = keywords.get_item(name)? else { return Ok(Self::default()) };
        let given = Self::of(&content)?;
        keywords.set_item(name, if given.is_value { "exact" } else { "bytes" })?;
        Ok(given)
    }

    pub(crate) fn with<T>(&self, read: impl FnOnce(Content) -> PyResult<T>) -> PyResult<T> {
        if self.is_value { read((&parse(&self.bytes)?).into()) } else { read((&self.bytes).into()) }
    }
}

/// The canonical form of a value, as RFC 8785 defines it.
#[pyfunction]
#[pyo3(signature = (value, /))]
pub(crate) fn canonical(value: &Bound<PyAny>) -> PyResult<Vec<u8>> {
    let text = text(value)?;
    sized(value.py(), text.len(), || Ok(json::canonical(&parse(&text)?).map_err(invalid)?.into()))
}

/// The hash string of a value's canonical form.
#[pyfunction]
#[pyo3(signature = (value, /))]
pub(crate) fn hash_of(value: &Bound<PyAny>) -> PyResult<String> {
    let text = text(value)?;
    let hash = || Ok(ContentHash::of_json(&parse(&text)?).map_err(invalid)?.hash.to_string());
    sized(value.py(), text.len(), hash)
}
