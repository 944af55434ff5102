//! What an auditor asks: which receipts, grouped how, and what the input is meant to be.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use super::Zone;
use crate::{
    encoding::{Hash, ParseError, Timestamp, words::words},
    receipt::{Method, Status, ext::trace_id},
};

words! {
    /// Something that receipts are selected or grouped by.
    #[non_exhaustive]
    pub enum Field {
        /// Who signed.
        Performer = "performer",
        /// The binding, and the tool or skill.
        Method = "method",
        /// `OK`, `PARTIAL`, `FAILED` or `REJECTED`; or `started`, for a started receipt.
        Status = "status",
        /// Who asked for this call.
        Requester = "requester",
        /// Who asked for the call at the root of the tree. The root's finished receipt says so if
        /// it names anyone, and otherwise the root does.
        RootRequester = "root_requester",
        /// The tree. Its group is named by its root, and any of its receipts' ids selects it.
        Tree = "tree",
        /// The trace id in `ext["dev.vitni/traceparent"]`.
        Trace = "trace",
        /// The receipt's id. The beginning of one is enough to select it.
        Id = "id",
        /// For grouping only: the hash of the authorization token that the tree's root names.
        Principal = "principal",
        /// For grouping only: the hour in the query's zone, such as `2026-11-01T09:00+01:00`.
        Hour = "hour",
        /// For grouping only: the day in the query's zone, such as `2026-11-01`.
        Day = "day",
        /// For grouping only: the month in the query's zone, such as `2026-11`.
        Month = "month",
    }
}

/// The question that a [`Report`](super::Report) answers. The default selects every receipt.
///
/// Receipts that are not selected are *context*. They supply ancestors and children, and are not
/// totalled.
///
/// ```
/// use vitni::audit::{Field, Query};
///
/// let november = Query::new()
///     .from("2026-11-01T00:00:00Z".parse()?)
///     .to("2026-12-01T00:00:00Z".parse()?)
///     .matching(Field::RootRequester, "acme")?
///     .by([Field::Day, Field::Method]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Query {
    pub(super) from: Option<Timestamp>,
    pub(super) to: Option<Timestamp>,
    pub(super) conditions: BTreeMap<Field, Vec<String>>,
    pub(super) by: Vec<Field>,
    pub(super) zone: Zone,
    pub(super) is_share: bool,
    pub(super) is_complete: bool,
}

impl Query {
    /// A query that selects every receipt.
    pub fn new() -> Self {
        Self::default()
    }

    /// Selects receipts dated at this moment or later.
    pub fn from(self, moment: Timestamp) -> Self {
        Self { from: Some(moment), ..self }
    }

    /// Selects receipts dated before this moment.
    pub fn to(self, moment: Timestamp) -> Self {
        Self { to: Some(moment), ..self }
    }

    /// Selects receipts whose `field` has this value. Repeating a field means either value, and
    /// different fields mean both. An empty requester selects receipts that name none.
    ///
    /// # Errors
    ///
    /// If the field is for grouping only, or can never have this value. That is more likely a slip
    /// than a question.
    pub fn matching(mut self, field: Field, value: &str) -> Result<Self, ParseError> {
        let value = normalize(field, value).map_err(ParseError)?;
        self.conditions.entry(field).or_default().push(value);
        Ok(self)
    }

    /// Gives the report's JSON its `groups`, one for each combination of these fields' values.
    pub fn by(mut self, fields: impl IntoIterator<Item = Field>) -> Self {
        for field in fields {
            if !self.by.contains(&field) {
                self.by.push(field);
            }
        }
        self
    }

    /// Counts hours, days and months in this zone.
    #[doc(hidden)]
    pub fn in_zone(self, zone: Zone) -> Self {
        Self { zone, ..self }
    }

    /// Says that the input is one party's share of its trees. Missing parents and children are
    /// then notes, and a receipt whose parent is missing counts as a root.
    pub fn share(self) -> Self {
        Self { is_share: true, ..self }
    }

    /// Says that the input is whole journals. Each [gap and unlinked receipt](super::Continuity) is
    /// then a finding.
    pub fn complete(self) -> Self {
        Self { is_complete: true, ..self }
    }

    /// The zone for days, and for showing times.
    #[doc(hidden)]
    pub fn zone(&self) -> &Zone {
        &self.zone
    }

    /// The moments given to [`from`](Self::from) and [`to`](Self::to).
    #[doc(hidden)]
    pub fn period(&self) -> (Option<Timestamp>, Option<Timestamp>) {
        (self.from, self.to)
    }

    /// Each field that has a condition, with the values that meet it.
    #[doc(hidden)]
    pub fn conditions(&self) -> impl Iterator<Item = (Field, &[String])> {
        self.conditions.iter().map(|(field, values)| (*field, &values[..]))
    }

    /// The fields given to [`by`](Self::by).
    #[doc(hidden)]
    pub fn grouping(&self) -> &[Field] {
        &self.by
    }

    /// Whether the input is [one party's share](Self::share).
    #[doc(hidden)]
    pub fn is_share(&self) -> bool {
        self.is_share
    }

    /// Whether every receipt is selected.
    #[doc(hidden)]
    pub fn selects_all(&self) -> bool {
        self.from.is_none() && self.to.is_none() && self.conditions.is_empty()
    }

    /// Whether a receipt alone cannot show if it is selected, since a condition is about its tree.
    #[doc(hidden)]
    pub fn needs_trees(&self) -> bool {
        self.conditions.keys().any(|field| matches!(field, Field::Tree | Field::RootRequester))
    }

    /// Whether a receipt meets the period and every condition but those about its tree.
    pub(super) fn admits(&self, claims: &impl Claims) -> bool {
        let has = |field, value: &String| match field {
            Field::Id => claims.id().with_text(|id| id.starts_with(value)),
            Field::Tree | Field::RootRequester => true,
            _ => claims.text(field).unwrap_or_default() == value,
        };
        let ts = claims.ts();
        self.from.is_none_or(|from| from <= ts)
            && self.to.is_none_or(|to| ts < to)
            && (self.conditions.iter())
                .all(|(field, values)| values.iter().any(|value| has(*field, value)))
    }

    /// Whether `text` meets the condition on `field`, as it does if there is none.
    pub(super) fn allows(&self, field: Field, text: Option<&str>) -> bool {
        let values = self.conditions.get(&field);
        values.is_none_or(|values| values.iter().any(|value| value == text.unwrap_or_default()))
    }
}

/// What one receipt says of itself, as far as a query asks.
pub(super) trait Claims {
    fn id(&self) -> Hash;
    fn ts(&self) -> Timestamp;
    /// The performer, method, status, requester or trace.
    fn text(&self, field: Field) -> Option<&str>;
}

/// The value as receipts spell it, or what the field would have to be.
fn normalize(field: Field, value: &str) -> Result<String, &'static str> {
    let (value, expected) = match field {
        Field::Performer | Field::Requester | Field::RootRequester => return Ok(value.into()),
        Field::Method => (
            value.parse::<Method>().ok().map(|_| value.into()),
            "a method begins with its binding, as in mcp:search",
        ),
        Field::Status => {
            let mut words = Status::WORDS.into_iter().chain([Status::word_for(None)]);
            let word = words.find(|word| word.eq_ignore_ascii_case(value));
            (word.map(String::from), "a status is OK, PARTIAL, FAILED, REJECTED or started")
        }
        Field::Tree | Field::Id => (
            (value.len() > "uEi".len() && value.starts_with("uEi")).then(|| value.into()),
            "expected a receipt's id or the beginning of one, such as uEiBk3Qf9xT2",
        ),
        Field::Trace => {
            let value = value.to_ascii_lowercase();
            let id = trace_id(&value).unwrap_or(&value);
            let is_id = id.len() == 32 && id.bytes().all(|digit| digit.is_ascii_hexdigit());
            (is_id.then(|| id.into()), "a trace is 32 hexadecimal digits, or a whole traceparent")
        }
        Field::Principal | Field::Hour | Field::Day | Field::Month => {
            (None, "principal, hour, day and month are for grouping, and select nothing")
        }
    };
    value.ok_or(expected)
}
