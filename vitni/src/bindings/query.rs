//! Reads what an auditor asks.

use alloc::{borrow::Cow, vec::Vec};

use super::{Options, Result, invalid, string};
use crate::{
    audit::{Field, Query, Zone},
    encoding::{json::Node, text::Quoted},
};

/// The options that [`query`] reads.
pub const QUERY_NAMES: &[&str] = &["from", "to", "where", "by", "share", "complete"];

/// The query in `{from, to, where: {FIELD: VALUE or [VALUE…]}, by: [FIELD…], share, complete}`.
/// A date or a time with no offset is in `zone`.
pub fn query(options: Options, zone: Zone) -> Result<Query> {
    options.refuse_nulls(&["from", "to", "where"])?;
    let moment = |name| {
        let unreadable =
            || invalid(format_args!("{name} is not a date or time, such as 2026-11-01"));
        options.string(name)?.map(|text| zone.parse(&text).ok_or_else(unreadable)).transpose()
    };
    let mut query = Query::new();
    query = moment("from")?.into_iter().fold(query, Query::from);
    query = moment("to")?.into_iter().fold(query, Query::to);
    if let Some(conditions) = options.get("where") {
        if !conditions.is_object() {
            return Err(invalid("where is not an object"));
        }
        for (name, values) in conditions.members() {
            for value in one_or_more(&name, values)? {
                query = query.matching(field(&name)?, &value).map_err(invalid)?;
            }
        }
    }
    for name in
        options.get("by").map(|names| one_or_more("by", names)).transpose()?.iter().flatten()
    {
        query = query.by([field(name)?]);
    }
    query = if options.flag("share")? { query.share() } else { query };
    query = if options.flag("complete")? { query.complete() } else { query };
    Ok(query.in_zone(zone))
}

fn field(name: &str) -> Result<Field> {
    Field::from_word(name)
        .ok_or_else(|| invalid(format_args!("there is no field {}", Quoted(name))))
}

/// An empty list is refused, since as a condition it would select everything.
fn one_or_more<'a>(name: &str, value: Node<'a>) -> Result<Vec<Cow<'a, str>>> {
    let values = if value.is_array() { value.items().collect() } else { Vec::from([value]) };
    if values.is_empty() {
        return Err(invalid(format_args!("{name} is an empty list")));
    }
    values.into_iter().map(|value| string(name, value)).collect()
}
