//! Hands parsed JSON to any serde format.

use serde::{Serialize, Serializer, ser::Error};

use super::{Node, number, parse::Kind};

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.kind() {
            Kind::Null => serializer.serialize_unit(),
            Kind::True | Kind::False => serializer.serialize_bool(self.is_true()),
            Kind::String(_) => serializer.serialize_str(&self.as_str().unwrap_or_default()),
            Kind::Array => serializer.collect_seq(self.items()),
            Kind::Object => serializer.collect_map(self.members()),
            Kind::PlainNumber | Kind::OtherNumber => match self.raw().parse() {
                Ok(integer) => serializer.serialize_i64(integer),
                Err(_) => {
                    serializer.serialize_f64(number::parse(self.raw()).map_err(S::Error::custom)?)
                }
            },
        }
    }
}
