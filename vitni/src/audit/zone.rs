//! Time zones. The host supplies the rules, since this crate carries no database of them.

use alloc::{format, string::String, sync::Arc};
use core::fmt;

use crate::encoding::Timestamp;

const DAY_MILLIS: i64 = 86_400_000;

/// A time zone, which decides where days begin and how times are shown. The default is UTC.
///
/// ```
/// let zone = vitni::audit::Zone::new("Asia/Tokyo", |_| 9 * 3600);
/// let midnight = zone.parse("2026-11-01").unwrap();
/// assert_eq!(midnight.to_string(), "2026-10-31T15:00:00Z");
/// assert_eq!(zone.readable(midnight), "2026-11-01 00:00:00 +09:00");
/// ```
#[doc(hidden)]
#[derive(Clone)]
pub struct Zone {
    name: String,
    offset: Arc<dyn Fn(Timestamp) -> i32 + Send + Sync>,
}

impl Zone {
    /// A zone whose clocks are `offset(moment)` seconds ahead of UTC at each moment.
    pub fn new(name: &str, offset: impl Fn(Timestamp) -> i32 + Send + Sync + 'static) -> Self {
        Self { name: name.into(), offset: Arc::new(offset) }
    }

    /// The name that reports show.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Reads a month, a date or a time: `2026-11`, `2026-11-01`, `2026-11-01 09:30` or
    /// `2026-11-01T09:30:15.5+01:00`. One with no offset is in this zone.
    ///
    /// A time that the clocks show twice is the first of the two. One that they skip is as far past
    /// the change as it is past the last time shown, so a day always begins at its first moment.
    pub fn parse(&self, text: &str) -> Option<Timestamp> {
        const START_OF_MONTH: &str = "0000-00-01T00:00:00";
        let mut after_date = text.bytes().enumerate().skip("2026-11-01".len());
        let end = after_date.find(|(_, byte)| b"Zz+-".contains(byte));
        let (local, offset) = text.split_at(end.map_or(text.len(), |(at, _)| at));
        let local = local.trim_end();
        let rest = match local.len() {
            7 | 10 | 16 => &START_OF_MONTH[local.len()..],
            _ => "",
        };
        if !offset.is_empty() {
            return [local, rest, offset].concat().parse().ok();
        }
        let clock = [local, rest, "Z"].concat().parse::<Timestamp>().ok()?.unix_millis();
        // The offsets of the day before and the day after are the only ones that can apply.
        let [earlier, later] = [-DAY_MILLIS, DAY_MILLIS].map(|shift| {
            let offset = self.offset(Timestamp::from_unix_millis(clock + shift)?);
            let moment = Timestamp::from_unix_millis(clock - i64::from(offset) * 1000)?;
            Some((moment, self.offset(moment) == offset))
        });
        match (earlier, later) {
            (Some((_, false)) | None, Some((moment, true))) => Some(moment),
            (earlier, _) => Some(earlier?.0),
        }
    }

    /// A moment for people: `2026-11-01 09:30:00 +01:00`, or `2026-11-01 08:30:00 UTC`.
    pub fn readable(&self, moment: Timestamp) -> String {
        let (clock, offset) = self.clock(moment);
        clock.readable().replace("UTC", &offset_text(offset, "UTC"))
    }

    /// A moment in RFC 3339, with this zone's offset.
    pub fn rfc3339(&self, moment: Timestamp) -> String {
        let (clock, offset) = self.clock(moment);
        format!("{clock}").replace('Z', &offset_text(offset, "Z"))
    }

    /// What the zone's clocks show at `moment`, as if that were a time in UTC, and their offset.
    /// At the very ends of the calendar, where the local year has no four digits, that is UTC.
    pub(super) fn clock(&self, moment: Timestamp) -> (Timestamp, i32) {
        let offset = self.offset(moment);
        let clock = Timestamp::from_unix_millis(moment.unix_millis() + i64::from(offset) * 1000);
        clock.map_or((moment, 0), |clock| (clock, offset))
    }

    /// RFC 3339 has no offset with seconds, which some zones had a century ago.
    fn offset(&self, moment: Timestamp) -> i32 {
        (self.offset)(moment) / 60 * 60
    }
}

pub(super) fn offset_text(seconds: i32, utc: &str) -> String {
    let (sign, minutes) = (if seconds < 0 { '-' } else { '+' }, seconds.unsigned_abs() / 60);
    if seconds == 0 { utc.into() } else { format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60) }
}

impl Default for Zone {
    fn default() -> Self {
        Self::new("UTC", |_| 0)
    }
}

impl fmt::Debug for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Zone").field(&self.name).finish()
    }
}
