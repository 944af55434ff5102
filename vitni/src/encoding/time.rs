use chrono::{DateTime, Datelike, SecondsFormat, Utc};
use core::{fmt, str::FromStr, time::Duration};

use crate::encoding::{
    ParseError,
    json::{self, Canonical, Writer},
};

/// A point in time. It parses from any RFC 3339 form, and prints as RFC 3339 in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "string"))]
pub struct Timestamp(DateTime<Utc>);

impl Timestamp {
    /// Refuses a year outside 0 to 9999, since RFC 3339 cannot write such a year.
    fn new(time: DateTime<Utc>) -> Option<Self> {
        (0..=9999).contains(&time.year()).then_some(Self(time))
    }

    /// The system's clock, to the millisecond.
    ///
    /// # Panics
    ///
    /// If the clock is set before 1970 or after 9999.
    #[cfg(feature = "std")]
    pub fn now() -> Self {
        let elapsed = std::time::UNIX_EPOCH.elapsed().ok();
        elapsed
            .and_then(|elapsed| Self::from_unix_millis(elapsed.as_millis().try_into().ok()?))
            .expect("the system clock is between 1970 and 9999")
    }

    /// The moment so many milliseconds after 1970 began, if its year has four digits.
    pub fn from_unix_millis(millis: i64) -> Option<Self> {
        Self::new(DateTime::from_timestamp_millis(millis)?)
    }

    /// Milliseconds since 1970 began.
    pub fn unix_millis(self) -> i64 {
        self.0.timestamp_millis()
    }

    /// The moment `duration` later, if its year has four digits.
    pub fn checked_add(self, duration: Duration) -> Option<Self> {
        Self::from_unix_millis(
            self.unix_millis().checked_add(duration.as_millis().try_into().ok()?)?,
        )
    }

    /// The time from `earlier` to `self`, or zero if `self` comes first.
    pub fn since(self, earlier: Self) -> Duration {
        (self.0 - earlier.0).to_std().unwrap_or_default()
    }

    /// The form for people: `2026-05-28 14:30:00 UTC`.
    pub fn readable(self) -> alloc::string::String {
        self.0.to_rfc3339_opts(SecondsFormat::Secs, true).replace('T', " ").replace('Z', " UTC")
    }

    /// How many whole months came before this moment's, since the year 0.
    pub(crate) fn months(self) -> i64 {
        i64::from(self.0.year()) * 12 + i64::from(self.0.month0())
    }

    pub(crate) fn to_rfc3339(self) -> alloc::string::String {
        self.0.to_rfc3339_opts(SecondsFormat::AutoSi, true)
    }
}

const NOT_A_TIME: ParseError =
    ParseError("expected an RFC 3339 time, such as 2026-05-28T14:30:00Z");

impl FromStr for Timestamp {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        // chrono would also take U+2212 for the offset's minus sign.
        let time = DateTime::parse_from_rfc3339(text).ok().filter(|_| text.is_ascii());
        time.and_then(|time| Self::new(time.to_utc())).ok_or(NOT_A_TIME)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_rfc3339())
    }
}

impl Canonical for Timestamp {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        self.to_rfc3339().write(writer)
    }
}
