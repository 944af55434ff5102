//! What every report for people leads with.

use std::collections::BTreeMap;

use vitni::{
    Timestamp,
    audit::{Continuity, NoteKind, Report, Totals},
    members::Amount,
};

use crate::output::{self, count, dollars, grouped};

/// The notes of one kind: how many there are, and the money that they concern if they are about any.
pub(super) type NoteTotal = (NoteKind, usize, Option<Amount>);

pub(super) struct Summary<'a> {
    pub(super) report: &'a Report,
    pub(super) is_valid: bool,
    pub(super) totals: Totals,
    pub(super) notes: Vec<NoteTotal>,
    /// How many findings there are for each reason.
    pub(super) findings: BTreeMap<vitni::Reason, usize>,
}

impl<'a> Summary<'a> {
    pub(super) fn new(report: &'a Report) -> Self {
        let mut findings = BTreeMap::new();
        report.findings().for_each(|finding| *findings.entry(finding.reason).or_default() += 1);
        let mut notes = BTreeMap::<_, (usize, Option<Amount>)>::new();
        for note in report.notes() {
            let (number, money) = notes.entry(note.reason).or_default();
            *number += 1;
            *money = note.usd_micros.map(|more| money.take().into_iter().chain([more]).sum());
        }
        let notes =
            notes.into_iter().map(|(kind, (number, money))| (kind, number, money)).collect();
        Self { report, is_valid: report.is_valid(), totals: report.totals(), notes, findings }
    }

    pub(super) fn verdict(&self) -> &'static str {
        if self.is_valid { "VALID" } else { "REJECTED" }
    }

    /// `9 receipts counted in 2 trees, 0 left out`, and how many findings and notes of each kind.
    pub(super) fn headline(&self) -> String {
        let counted = count(self.totals.receipts, "receipt");
        let (trees, left_out) =
            (count(self.report.trees().count(), "tree"), self.report.left_out());
        let mut text = format!("{counted} counted in {trees}, {} left out; ", grouped(left_out));
        let findings = self.findings.iter().map(|(reason, it)| format!("{} {reason}", grouped(it)));
        match self.findings.is_empty() {
            true => text += "no findings",
            false => text += &format!("findings: {}", findings.collect::<Vec<_>>().join(", ")),
        }
        let notes = self.notes.iter().map(|(kind, number, money)| {
            let money = money.as_ref().map(|money| format!(" ({})", dollars(money)));
            format!("{} {kind}{}", grouped(number), money.unwrap_or_default())
        });
        if !self.notes.is_empty() {
            let number =
                count(self.notes.iter().map(|(_, number, _)| number).sum::<usize>(), "note");
            text += &format!("; {number}: {}", notes.collect::<Vec<_>>().join(", "));
        }
        text
    }

    pub(super) fn left_out(&self) -> String {
        format!("{} left out", count(self.report.left_out(), "receipt"))
    }

    /// The total, and how much of it was taken back.
    pub(super) fn total(&self) -> String {
        let Totals { tokens, usd_micros, wall_ms, .. } = &self.totals;
        let mut text =
            format!("{} ({})", output::cost(tokens, usd_micros, wall_ms), self.left_out());
        let (withdrawn, reversed) = (self.report.withdrawn(), self.report.reversed());
        if [&withdrawn, &reversed] != [&Amount::default(); 2] {
            let (withdrawn, reversed) = (dollars(&withdrawn), dollars(&reversed));
            text += &format!("; of that, {withdrawn} was withdrawn and {reversed} reversed");
        }
        text
    }

    /// What was asked and what the input was, as labels with their lines. `escape` makes other
    /// people's text safe.
    pub(super) fn facts(&self, escape: fn(&str) -> String) -> Vec<(&'static str, String)> {
        let (report, query) = (self.report, self.report.query());
        let conditions = query.conditions().map(|(field, values)| {
            let value =
                |value: &String| if value.is_empty() { "nobody".into() } else { escape(value) };
            format!("{field} is {}", values.iter().map(value).collect::<Vec<_>>().join(" or "))
        });
        let conditions = conditions.collect::<Vec<_>>().join(", and ");
        let context = report.context();
        let share =
            "one party's share: receipts count although their parents or children are missing";
        let logs = report.logs().iter().map(crate::log::describe_compared);
        let proofs = format!("{} verified with a proof", count(report.proved(), "receipt"));

        let mut facts = Vec::from_iter(self.period().map(|period| ("Period", period)));
        facts.extend((!conditions.is_empty()).then_some(("Where", conditions)));
        facts.extend(self.dates(&context).map(|dates| {
            let (receipts, cost) =
                (count(context.receipts, "receipt"), dollars(&context.usd_micros));
            ("Rest", format!("{receipts} as context, not totalled: {cost}, dated {dates}"))
        }));
        facts.extend(query.is_share().then(|| ("Input", share.into())));
        facts.extend(logs.map(|line| ("Log", escape(&line))));
        facts.extend((report.proved() > 0).then_some(("Log", proofs)));
        facts.push(("Links", links(report.continuity())));
        facts
    }

    /// The period that was asked for, if one was.
    pub(super) fn period(&self) -> Option<String> {
        let zone = self.report.query().zone();
        let show = |moment: Timestamp| zone.readable(moment);
        let period = match self.report.query().period() {
            (Some(from), Some(to)) => format!("from {} until {}", show(from), show(to)),
            (Some(from), None) => format!("from {}", show(from)),
            (None, Some(to)) => format!("until {}", show(to)),
            (None, None) => return None,
        };
        Some(if zone.name() == "UTC" { period } else { format!("{period} ({})", zone.name()) })
    }

    /// The first and last date of some receipts, if there are any.
    pub(super) fn dates(&self, totals: &Totals) -> Option<String> {
        let (zone, (first, last)) = (self.report.query().zone(), totals.dates?);
        Some(format!("{} to {}", zone.readable(first), zone.readable(last)))
    }
}

fn links(Continuity { gaps, chains, unlinked, .. }: Continuity) -> String {
    let numbers = format!(
        "{}, {}, {} with no link",
        count(gaps, "gap"),
        count(chains, "chain"),
        count(unlinked, "receipt")
    );
    if unlinked > 0 { numbers + " (removing such a receipt leaves no gap)" } else { numbers }
}
