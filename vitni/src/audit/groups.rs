//! Totals by any fields.

use alloc::{
    format,
    string::{String, ToString},
    vec,
    vec::Vec,
};
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::{Field, Report, Totals, zone::offset_text};
use crate::encoding::{Hash, sort};

const HOUR_MILLIS: i64 = 3_600_000;

/// The counted receipts that have the same values in some fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group {
    /// The value in each field, or `None` if the receipts have none. Receipts' text is not escaped.
    pub values: Vec<Option<String>>,
    /// What the receipts cost.
    pub totals: Totals,
}

/// A field's value, in a form that is cheap to make and sorts as people expect.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Value<'a> {
    Text(&'a str),
    Id(Hash),
    /// A number that grows with time.
    Period(i64),
    Absent,
}

impl Report {
    /// A group for each combination of these fields' values, in the order of those values.
    pub fn groups<'a>(&'a self, fields: &'a [Field]) -> impl Iterator<Item = Group> + 'a {
        // Each field in turn splits the groups so far. A group's number is its place in the order.
        let mut rows: Vec<(u32, u32)> = self.counted_rows().map(|row| (0, row)).collect();
        for &field in fields {
            let mut distinct = IndexSet::with_hasher(RandomState::default());
            for (group, row) in &mut rows {
                *group = distinct.insert_full((*group, self.value(*row, field))).0 as u32;
            }
            let mut order: Vec<_> = (0..distinct.len()).collect();
            sort::unstable(&mut order, |a, b| distinct[*a].cmp(&distinct[*b]));
            let mut places = vec![0; order.len()];
            (0..).zip(order).for_each(|(place, group)| places[group] = place);
            rows.iter_mut().for_each(|(group, _)| *group = places[*group as usize]);
        }
        sort::unstable(&mut rows, Ord::cmp);

        let mut rows = rows.into_iter().peekable();
        core::iter::from_fn(move || {
            let (group, first) = *rows.peek()?;
            let same = core::iter::from_fn(|| rows.next_if(|(other, _)| *other == group));
            Some(Group {
                values: fields.iter().map(|field| self.label(first, *field)).collect(),
                totals: self.sum(same.map(|(_, row)| row)),
            })
        })
    }

    fn value(&self, row: u32, field: Field) -> Value<'_> {
        let audit = &self.audit;
        let value = audit.valid(row).and_then(|facts| match field {
            Field::Performer | Field::Method | Field::Status | Field::Requester | Field::Trace => {
                audit.text(facts, field).map(Value::Text)
            }
            Field::RootRequester => {
                Some(Value::Text(audit.names.get(self.scope[row as usize].root_requester?)))
            }
            Field::Tree => Some(Value::Id(audit.id(self.trees.root(row)?))),
            Field::Id => Some(Value::Id(audit.id(row))),
            Field::Principal => {
                audit.action_ref(audit.valid(self.trees.root(row)?)?).map(Value::Id)
            }
            Field::Hour | Field::Day | Field::Month => {
                let (clock, offset) = self.query.zone.clock(facts.ts);
                let hours = clock.unix_millis().div_euclid(HOUR_MILLIS);
                Some(Value::Period(match field {
                    // The hour that the clocks show twice is two groups.
                    Field::Hour => hours * 3600 - i64::from(offset),
                    Field::Day => hours.div_euclid(24),
                    _ => clock.months(),
                }))
            }
        });
        value.unwrap_or(Value::Absent)
    }

    /// A row's value in a field, as a group shows it.
    pub(super) fn label(&self, row: u32, field: Field) -> Option<String> {
        Some(match self.value(row, field) {
            Value::Text(text) => text.into(),
            Value::Id(id) => id.to_string(),
            Value::Period(_) => {
                let (clock, offset) = self.query.zone.clock(self.audit.valid(row)?.ts);
                let clock = clock.to_string();
                match field {
                    Field::Hour => format!("{}:00{}", &clock[..13], offset_text(offset, "Z")),
                    Field::Day => clock[..10].into(),
                    _ => clock[..7].into(),
                }
            }
            Value::Absent => return None,
        })
    }
}
