//! The flags that select receipts, alike in `audit`, `list` and `bundle`.

use anyhow::{Context, anyhow, bail, ensure};
use jiff::{fmt::temporal::DateTimeParser, tz::TimeZone};
use vitni::{
    Timestamp,
    audit::{Field, Query, Survey, Zone},
    input::Found,
};

use crate::{exit::advise, flags, input::Input};

const FIELDS: &str = "performer, method, status, requester, root_requester, tree, trace and id";

#[derive(clap::Args)]
#[command(next_help_heading = "Selecting")]
pub(crate) struct SelectionFlags {
    /// Only receipts dated then or later: a date (2026-11-01), a time (2026-11-01T09:30) or an age (24h)
    #[arg(long, value_name = "WHEN")]
    from: Option<String>,
    /// Only receipts dated before then
    #[arg(long, value_name = "WHEN")]
    to: Option<String>,
    /// The time zone of --from, --to, days and the times shown: Europe/Berlin, +05:30 or local [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = zone, allow_hyphen_values = true)]
    tz: Option<Zone>,
    /// Only receipts with this performer, method, status, requester, root_requester, tree, trace or id
    /// (its beginning will do). Repeating a field means either value; different fields mean both
    #[arg(long = "where", value_name = "FIELD=VALUE")]
    conditions: Vec<String>,
}

impl SelectionFlags {
    pub(crate) fn query(&self) -> anyhow::Result<Query> {
        let (zone, now) = (self.tz.clone().unwrap_or_default(), Timestamp::now());
        let read = |flag, text: &Option<String>| {
            text.as_deref().map(|text| moment(flag, text, &zone, now)).transpose()
        };
        let (from, to) = (read("--from", &self.from)?, read("--to", &self.to)?);
        if from.zip(to).is_some_and(|(from, to)| from >= to) {
            let advice = "--to is not included, so one day is --from 2026-11-01 --to 2026-11-02.";
            return Err(advise("--from is not before --to", advice));
        }
        let query = flags::apply(Query::new().in_zone(zone), from, Query::from);
        self.conditions.iter().try_fold(flags::apply(query, to, Query::to), |query, condition| {
            add_condition(query, condition)
                .with_context(|| format!("cannot use --where {condition}"))
        })
    }
}

fn add_condition(query: Query, condition: &str) -> anyhow::Result<Query> {
    let (name, value) = condition.split_once('=').context("write it as FIELD=VALUE")?;
    let Some(field) = Field::from_word(&name.to_ascii_lowercase()) else {
        bail!("the fields are {FIELDS}")
    };
    Ok(query.matching(field, value)?)
}

fn moment(flag: &str, text: &str, zone: &Zone, now: Timestamp) -> anyhow::Result<Timestamp> {
    // To `duration` a bare number is seconds, but here it would more likely be meant as a year.
    let ago = || {
        let age = flags::duration(text).ok().filter(|_| text.contains(char::is_alphabetic))?;
        Timestamp::from_unix_millis(
            now.unix_millis().checked_sub(age.as_millis().try_into().ok()?)?,
        )
    };
    zone.parse(text).or_else(ago).ok_or_else(|| {
        advise(
            format_args!("cannot use {flag} {text}"),
            "Give a date (2026-11-01), a time (2026-11-01T09:30, with or without an offset) or an age (90m, 24h, 7d).",
        )
    })
}

fn zone(name: &str) -> anyhow::Result<Zone> {
    let is_local = name.eq_ignore_ascii_case("local");
    let rules = match is_local {
        true => TimeZone::try_system()?,
        false => DateTimeParser::new()
            .parse_time_zone(name)
            .map_err(|_| anyhow!("give a zone such as Europe/Berlin, UTC, +05:30 or local"))?,
    };
    // POSIX reads `UTC+2` as two hours behind UTC, which is the opposite of what people mean.
    ensure!(
        rules.iana_name().is_some() || is_local || name.starts_with(['+', '-']),
        "write an offset as +02:00"
    );
    let name = rules.iana_name().unwrap_or(name).to_owned();
    Ok(Zone::new(&name, move |moment| {
        let moment = jiff::Timestamp::from_millisecond(moment.unix_millis());
        moment.map_or(0, |moment| rules.to_offset(moment).seconds())
    }))
}

/// Reads the input once without verifying it, to find the trees that the query selects.
pub(crate) fn survey(input: &mut Input, query: &Query) -> anyhow::Result<Survey> {
    let mut survey = Survey::default();
    input.make_rereadable()?;
    input.for_each(
        |_, found: &[Found]| {
            Survey::of(found.iter().filter_map(|it| it.signed.as_deref().ok()), query)
        },
        |_, more| {
            survey.append(more);
            Ok(())
        },
    )?;
    Ok(survey)
}
