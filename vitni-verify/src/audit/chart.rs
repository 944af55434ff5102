//! Spending over time, as an SVG bar chart.

use std::fmt::Write;

use vitni::audit::{Field, Report};

use crate::output::{count, dollars, grouped};

const WIDTH: f64 = 720.0;
const HEIGHT: f64 = 190.0;
/// Room for the amounts on the left, half a date on the right, the top amount and the dates.
const MARGINS: (f64, f64, f64, f64) = (62.0, 22.0, 10.0, 24.0);
const MOST_DATES: f64 = 8.0;

struct Bar {
    /// How many hours, days or months after the first bar this one is.
    slot: f64,
    dollars: f64,
    period: String,
    tooltip: String,
}

/// None if nothing was spent, or too much to draw. `unit` is the hour, the day or the month.
pub(super) fn spending(report: &Report, unit: Field) -> Option<String> {
    let bars = bars(report, unit);
    let highest = bars.iter().map(|bar| bar.dollars).fold(0.0, f64::max);
    let (step, slots) = (round_step(highest)?, bars.last()?.slot + 1.0);
    let top = (highest / step).ceil() * step;
    let (left, right, above, below) = MARGINS;
    // A few bars are not stretched across the page.
    let slot_width = (WIDTH - left - right) / slots.max(MOST_DATES);
    let y = |dollars: f64| HEIGHT - below - dollars / top * (HEIGHT - above - below);

    let mut svg = format!(
        r#"<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="Spending by {unit}">"#
    );
    for amount in (0..=(top / step).round() as u32).map(|line| f64::from(line) * step) {
        let (y, label) = (y(amount), axis_label(amount, step));
        _ = write!(svg, r#"<line x1="{left}" x2="{WIDTH}" y1="{y:.1}" y2="{y:.1}"/>"#);
        _ = write!(
            svg,
            r#"<text x="{}" y="{:.1}" text-anchor="end">{label}</text>"#,
            left - 8.0,
            y + 3.5
        );
    }
    let mut next_date = 0.0;
    for Bar { slot, dollars, period, tooltip } in &bars {
        let (middle, width) = (left + (slot + 0.5) * slot_width, (slot_width * 0.74).max(0.5));
        let (x, top, height) = (middle - width / 2.0, y(*dollars), y(0.0) - y(*dollars));
        _ = write!(
            svg,
            r#"<rect x="{x:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}"><title>{tooltip}</title></rect>"#
        );
        if *slot >= next_date {
            next_date = slot + (slots / MOST_DATES).ceil();
            let date = date_label(period);
            _ = write!(
                svg,
                r#"<text x="{middle:.1}" y="{}" text-anchor="middle">{date}</text>"#,
                HEIGHT - 7.0
            );
        }
    }
    Some(svg + "</svg>")
}

fn bars(report: &Report, unit: Field) -> Vec<Bar> {
    // Days and months vary in length, but by too little to move a bar out of its slot.
    let hours = match unit {
        Field::Hour => 1.0,
        Field::Day => 24.0,
        _ => 730.5,
    };
    let (fields, mut first) = ([unit], None);
    let bars = report.groups(&fields).filter_map(|mut group| {
        let (period, totals) = (group.values.pop()??, group.totals);
        let start = report.query().zone().parse(&period)?;
        let slot = start.since(*first.get_or_insert(start)).as_secs_f64() / 3600.0 / hours;
        let (cost, receipts) = (dollars(&totals.usd_micros), count(totals.receipts, "receipt"));
        Some(Bar {
            slot: slot.round(),
            dollars: totals.usd_micros.to_string().parse::<f64>().ok()? / 1e6,
            tooltip: format!("{period}: {cost}, {receipts}"),
            period,
        })
    });
    bars.collect()
}

/// The distance between grid lines: 1, 2 or 5 times a power of ten.
fn round_step(highest: f64) -> Option<f64> {
    let least = Some((highest / 4.0).max(1e-6)).filter(|_| highest > 0.0 && highest < 1e15)?;
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0, 10.0].map(|factor| factor * power).into_iter().find(|step| *step >= least)
}

fn axis_label(amount: f64, step: f64) -> String {
    match step < 1.0 {
        true => dollars(&((amount * 1e6).round() as u64).into()),
        false => format!("${}", grouped(amount.round() as u64)),
    }
}

/// `Nov 2026`, `3 Nov` or `3 Nov 09:00`, for a group's month, day or hour.
fn date_label(period: &str) -> String {
    let (day, format) = match period.len() {
        7 => (format!("{period}-01"), "%b %Y"),
        _ => (period[..10].into(), "%-d %b"),
    };
    let date = day.parse::<jiff::civil::Date>().map_or(day, |it| it.strftime(format).to_string());
    period.get(11..16).map_or(date.clone(), |time| format!("{date} {time}"))
}
