//! The report as a statement to hand over: one HTML file with no script, that prints well.

use std::io::{self, Write};

use vitni::{
    Timestamp,
    audit::{Field, Zone},
    bindings::{PlainWords, note_words, reason_words},
    members::Amount,
};

use super::{
    chart,
    sections::{Sections, Shown},
};
use crate::output::{
    self,
    Align::{Left, Right},
    Table, count,
    escape::html,
    grouped,
};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">"#;

pub(super) fn write(sections: &Sections, out: &mut impl Write) -> io::Result<()> {
    let (report, summary) = (sections.report, sections.summary);
    let (customers, period) = (customers(sections), period(sections));
    writeln!(out, "{HEAD}\n<title>Statement of tool calls, {period}</title>")?;
    writeln!(out, "<style>\n{}</style>\n<main>", include_str!("statement.css"))?;
    writeln!(out, "<header><h1>Statement of tool calls</h1><p>{customers}{period}</p></header>")?;
    write_verdict(sections, out)?;
    write_figures(sections, out)?;
    write_facts(sections, out)?;

    let kinds = summary.findings.iter().map(|(it, number)| (reason_words(*it), *number, None));
    write_kinds(out, "Findings", kinds, sections.findings(report.findings()))?;
    let unit = sections.time_unit();
    if let Some(chart) = chart::spending(report, unit) {
        writeln!(out, "<section><h2>Spending by {unit}</h2>\n{chart}</section>")?;
    }
    for (names, table) in sections.cost_tables() {
        write_table(out, &format!("By {names}"), "totalled", with_total(sections, table))?;
    }
    write_table(out, "Failed calls", "", sections.failures())?;
    let kinds =
        summary.notes.iter().map(|(it, number, money)| (note_words(*it), *number, money.as_ref()));
    write_kinds(out, "Notes", kinds, sections.findings(report.notes()))?;
    write_table(out, "Signing keys", "keys", sections.keys())?;

    writeln!(out, "<footer><h2>What this statement does not show</h2><ul>")?;
    report.caveats().try_for_each(|caveat| writeln!(out, "<li>{}</li>", html(caveat)))?;
    writeln!(
        out,
        "</ul><p>A <em>receipt</em> is the signed record of one call. Its <em>performer</em> is the service that \
         did the work and signed, its <em>requester</em> is whoever asked, and its <em>method</em> is the tool.</p>\
         <p>Made by vitni-verify {}. This page is not signed. To confirm it, audit the same receipts \
         with keys whose thumbprints you have had from the performers themselves.</p></footer>\n</main>\n</html>",
        env!("CARGO_PKG_VERSION")
    )
}

/// Dollars and cents, with any smaller digits set apart so that a column lines up.
pub(super) fn money(usd_micros: &Amount) -> String {
    let exact = output::dollars(usd_micros);
    let (cents, smaller) = exact.split_at(exact.find('.').map_or(0, |point| point + ".00".len()));
    format!(r#"{cents}<span class="fraction">{smaller}</span>"#)
}

/// Whose calls the statement is about, to stand before its period, if only some requesters' are selected.
fn customers(sections: &Sections) -> String {
    let mut conditions = sections.report.query().conditions();
    let requesters =
        conditions.find(|(field, _)| matches!(field, Field::Requester | Field::RootRequester));
    let names = requesters.map(|(_, names)| names).filter(|names| !names.contains(&String::new()));
    names.map_or(String::new(), |names| format!("For {}, ", html(&names.join(" and "))))
}

/// The days that the statement covers, such as `1 November 2026 to 30 November 2026`.
fn period(sections: &Sections) -> String {
    let (query, dates) = (sections.report.query(), sections.summary.totals.dates);
    let (from, to) = query.period();
    let last = to.and_then(|to| Timestamp::from_unix_millis(to.unix_millis() - 1));
    let day = |moment| long_date(query.zone(), moment);
    match from.or(dates.map(|it| it.0)).map(day).zip(last.or(dates.map(|it| it.1)).map(day)) {
        Some((first, last)) if first == last => first,
        Some((first, last)) => format!("{first} to {last}"),
        None => "no receipts counted".into(),
    }
}

fn long_date(zone: &Zone, moment: Timestamp) -> String {
    let date = &zone.readable(moment)[.."2026-11-01".len()];
    date.parse::<jiff::civil::Date>().map_or(date.into(), |it| it.strftime("%-d %B %Y").to_string())
}

fn write_verdict(sections: &Sections, out: &mut impl Write) -> io::Result<()> {
    let summary = sections.summary;
    let (counted, findings) =
        (count(summary.totals.receipts, "receipt"), summary.findings.values().sum::<usize>());
    let (class, meaning) = match summary.is_valid {
        true => (
            "valid",
            format!("{counted} counted, each signed by a trusted key and unchanged since."),
        ),
        false => {
            let (findings, left_out) = (count(findings, "finding"), summary.left_out());
            (
                "rejected",
                format!(
                    "The audit has {findings}, so these totals may be incomplete: {counted} counted, {left_out}."
                ),
            )
        }
    };
    writeln!(
        out,
        r#"<p class="verdict {class}"><strong>{}</strong> <span>{meaning}</span></p>"#,
        summary.verdict()
    )
}

fn write_figures(sections: &Sections, out: &mut impl Write) -> io::Result<()> {
    let (report, summary, totals) = (sections.report, sections.summary, &sections.summary.totals);
    let (withdrawn, reversed) = (report.withdrawn(), report.reversed());
    let notes: usize = summary.notes.iter().map(|(_, number, _)| number).sum();
    let failed = 100.0 * totals.failed as f64 / totals.receipts.max(1) as f64;
    let figures = [
        ("Total cost", money(&totals.usd_micros), count(&totals.tokens, "token")),
        (
            "Withdrawn or reversed",
            money(&[withdrawn, reversed].into_iter().sum()),
            "included in the total".into(),
        ),
        ("Failed calls", grouped(totals.failed), format!("{failed:.1}% of receipts")),
        (
            "Notes",
            grouped(notes),
            if notes > 0 { "worth a look; see below" } else { "nothing to query" }.into(),
        ),
    ];
    writeln!(out, r#"<div class="figures">"#)?;
    for (label, figure, remark) in figures {
        writeln!(
            out,
            "<p><span>{label}</span> <strong>{figure}</strong> <span>{remark}</span></p>"
        )?;
    }
    writeln!(out, "</div>")
}

fn write_facts(sections: &Sections, out: &mut impl Write) -> io::Result<()> {
    let summary = sections.summary;
    let dated = summary.dates(&summary.totals).map(|dates| ("Receipts dated", dates));
    writeln!(out, "<dl>")?;
    for (label, line) in summary.facts(html).into_iter().chain(dated) {
        let label = match label {
            "Where" => "Selection",
            "Rest" => "Not selected",
            "Links" => "Journal links",
            other => other,
        };
        writeln!(out, "<dt>{label}</dt><dd>{line}</dd>")?;
    }
    writeln!(out, "</dl>")
}

/// A table of findings or notes in plain words, by kind, and then each of them.
fn write_kinds<'a>(
    out: &mut impl Write,
    heading: &str,
    kinds: impl Iterator<Item = (PlainWords, usize, Option<&'a Amount>)>,
    each: Shown<Table>,
) -> io::Result<()> {
    let rows = kinds.map(|(PlainWords { title, meaning }, number, amount)| {
        [
            format!("<strong>{title}</strong>"),
            meaning.into(),
            grouped(number),
            amount.map(money).unwrap_or_default(),
        ]
    });
    let mut shown =
        Table::new([("kind", Left), ("meaning", Left), ("number", Right), ("amount", Right)], rows);
    shown.drop_last_column_if_empty();
    write_table(out, heading, "kinds", Shown { shown, rest: None })?;
    write_table(out, "", "particulars", each)
}

fn with_total(sections: &Sections, mut table: Shown<Table>) -> Shown<Table> {
    let no_fields: [Field; 0] = [];
    let labels = table.shown.columns.iter().take_while(|(_, align)| *align == Left).count();
    for amounts in sections.cost_table(&no_fields, sections.report.groups(&no_fields)).rows {
        let labels = (0..labels).map(|column| if column == 0 { "Total" } else { "" }.into());
        table.shown.rows.push(labels.chain(amounts).collect());
    }
    table
}

fn write_table(
    out: &mut impl Write,
    heading: &str,
    class: &str,
    table: Shown<Table>,
) -> io::Result<()> {
    let Shown { shown: Table { columns, rows }, rest } = table;
    if rows.is_empty() {
        return Ok(());
    }
    let align = |column: usize| if columns[column].1 == Right { r#" class="number""# } else { "" };
    let heading = if heading.is_empty() { String::new() } else { format!("<h2>{heading}</h2>") };
    let length = if rows.len() > 25 { " long" } else { "" };
    write!(out, r#"<section class="{class}{length}">{heading}<table><thead><tr>"#)?;
    for (column, (name, _)) in columns.iter().enumerate() {
        write!(out, "<th{}>{}</th>", align(column), name.replace('_', " "))?;
    }
    writeln!(out, "</tr></thead><tbody>")?;
    for row in &rows {
        let cells = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("<td{}>{cell}</td>", align(column)));
        writeln!(out, "<tr>{}</tr>", cells.collect::<String>())?;
    }
    let rest = rest.map(|rest| format!(r#"<p class="rest">{rest}</p>"#));
    writeln!(out, "</tbody></table>{}</section>", rest.unwrap_or_default())
}
