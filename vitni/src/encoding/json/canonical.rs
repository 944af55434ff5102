//! How each kind of value is handed to the [`Writer`].

use alloc::{
    borrow::Cow,
    string::{String, ToString},
    vec::Vec,
};
use serde_json::{Number, Value};

use super::{
    Error, ErrorKind, Json, Node, Writer,
    parse::{Escapes, Kind},
    string,
};

/// Anything that can write itself as canonical JSON.
pub(crate) trait Canonical {
    fn write(&self, writer: &mut Writer) -> Result<(), Error>;
}

impl Canonical for Node<'_> {
    #[inline]
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        match self.kind() {
            Kind::Array => return writer.array(self.items()),
            Kind::Object => return write_parsed_object(*self, writer),
            Kind::OtherNumber => return writer.number_literal(self.raw()),
            Kind::String(Escapes::Other) => writer.string(&self.as_str().unwrap_or_default()),
            Kind::String(_) | Kind::PlainNumber | Kind::Null | Kind::True | Kind::False => {
                writer.raw(self.raw())
            }
        }
        Ok(())
    }
}

fn write_parsed_object(object: Node, writer: &mut Writer) -> Result<(), Error> {
    if object.is_sorted() {
        return writer.sorted_object(object.members());
    }
    match object.sorted_members() {
        (_, Some(name)) if !writer.options.last_name_wins => {
            Err(ErrorKind::RepeatedName(name).into())
        }
        (members, _) => writer.sorted_object(members.into_iter()),
    }
}

impl Canonical for Value {
    #[inline]
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        match self {
            Value::Null => Raw("null").write(writer),
            Value::Bool(value) => value.write(writer),
            Value::Number(number) => number.write(writer),
            Value::String(text) => text.write(writer),
            Value::Array(items) => writer.array(items.iter()),
            Value::Object(map) => writer.object(map.iter().map(|(name, value)| (&**name, value))),
        }
    }
}

impl Canonical for Number {
    #[inline]
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        const SAFE: u64 = 1 << 53;
        if let Some(integer) = self.as_i64().filter(|integer| integer.unsigned_abs() < SAFE) {
            writer.raw(itoa::Buffer::new().format(integer));
        } else if let Some(double) = self.as_f64().filter(|double| double.abs() < SAFE as f64) {
            writer.double(double);
        } else {
            // Only the text that would be sent tells whether this is an integer that gets rounded.
            writer.number_literal(&self.to_string())?;
        }
        Ok(())
    }
}

impl Canonical for Json<'_> {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        match self {
            Json::Value(value) => value.write(writer),
            Json::Node(node) => node.write(writer),
        }
    }
}

/// An object with a fixed list of members, given in canonical order.
pub(crate) struct Object<'a>(pub(crate) &'a [(&'a str, &'a dyn Canonical)]);

impl Canonical for Object<'_> {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        debug_assert!(self.0.is_sorted_by(|a, b| string::compare_names(a.0, b.0).is_lt()));
        writer.sorted_object(self.0.iter().copied())
    }
}

/// Text that is canonical JSON already.
#[derive(Clone, Copy)]
pub(crate) struct Raw<'a>(pub(crate) &'a str);

impl Canonical for Raw<'_> {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        writer.raw(self.0);
        Ok(())
    }
}

impl Canonical for str {
    #[inline]
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        writer.string(self);
        Ok(())
    }
}

impl Canonical for String {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        self.as_str().write(writer)
    }
}

impl Canonical for Cow<'_, str> {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        (**self).write(writer)
    }
}

impl Canonical for bool {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        Raw(if *self { "true" } else { "false" }).write(writer)
    }
}

impl Canonical for usize {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        Number::from(*self).write(writer)
    }
}

impl Canonical for u64 {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        Number::from(*self).write(writer)
    }
}

impl<T: Canonical> Canonical for Option<T> {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        match self {
            Some(value) => value.write(writer),
            None => Raw("null").write(writer),
        }
    }
}

impl<T: Canonical> Canonical for Vec<T> {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        writer.array(self.iter())
    }
}

impl<T: Canonical + ?Sized> Canonical for &T {
    #[inline]
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        (**self).write(writer)
    }
}

/// An object's members, with distinct names, in any order.
pub(crate) struct Members<'a>(pub(crate) Vec<(&'a str, &'a dyn Canonical)>);

impl<'a> Members<'a> {
    pub(crate) fn of(members: &'a [(impl AsRef<str>, impl Canonical)]) -> Self {
        Self(members.iter().map(|(name, value)| (name.as_ref(), value as &dyn Canonical)).collect())
    }
}

impl Canonical for Members<'_> {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        writer.object(self.0.iter().copied())
    }
}

/// An [`Object`] that leaves out the members that are `None`.
pub(crate) struct Sparse<'a>(pub(crate) &'a [(&'a str, Option<&'a dyn Canonical>)]);

impl Canonical for Sparse<'_> {
    fn write(&self, writer: &mut Writer) -> Result<(), Error> {
        writer.sorted_object(self.0.iter().filter_map(|(name, value)| Some((name, (*value)?))))
    }
}

/// A member of a [`Sparse`] object.
pub(crate) fn if_some<T: Canonical>(value: &Option<T>) -> Option<&dyn Canonical> {
    value.as_ref().map(|value| value as &dyn Canonical)
}
