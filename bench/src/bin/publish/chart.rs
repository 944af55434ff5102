//! The chart at the top of docs/performance.md.

use std::fmt::Write;

/// How the rows that are drawn begin, and what the chart calls them.
const DRAWN: [(&str, &str); 13] = [
    ("EdDSA: full verification, 20 keys", "Verify, Ed25519 (plain stack)"),
    ("ES256: full verification, 20 keys", "Verify, ES256 (plain stack)"),
    ("EdDSA: in bulk, 20 keys", "In bulk, Ed25519 (bare signature)"),
    ("ES256: in bulk, 20 keys", "In bulk, ES256 (bare signature)"),
    ("Verifying from text |", "Verify, Ed25519 (signet-core)"),
    ("Hashing and signing, 100 bytes", "Sign a small call (signet-core)"),
    ("`check`, 1000000 EdDSA receipts, 20 keys |", "check, each thread (bare signature)"),
    ("`audit`, 1000000 EdDSA receipts, 20 keys |", "audit, each thread (bare signature)"),
    ("1 MB of text, from text", "Hash text (serde_jcs)"),
    ("1 MB of objects, from text", "Hash objects (serde_jcs)"),
    ("1 MB of numbers, from text", "Hash numbers (serde_jcs)"),
    ("`verify`, EdDSA |", "npm verify, Ed25519 (Node stack)"),
    ("`verify`, ES256 |", "npm verify, ES256 (Node stack)"),
];

const LEFT: f64 = 250.0;
const PIXELS_PER_TIME: f64 = 60.0;
const ROW_HEIGHT: usize = 24;

pub fn draws(row: &str) -> bool {
    DRAWN.iter().any(|(start, _)| row.starts_with(&format!("| {start}")))
}

/// The ratio in the first row that begins so.
fn ratio(tables: &str, start: &str) -> f64 {
    let row = tables.lines().find(|row| row.starts_with(&format!("| {start}")));
    let mut cells = row.unwrap_or_else(|| panic!("no row begins with {start}")).split('|');
    cells.find_map(|cell| cell.trim().strip_suffix('×')?.parse().ok()).expect("it has a ratio")
}

pub fn draw(tables: &str) -> String {
    let (bottom, peer) = ((DRAWN.len() + 2) * ROW_HEIGHT, LEFT + PIXELS_PER_TIME);
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
<text x="12" y="26" font-weight="bold">How many times as fast as the peer in brackets</text>
<text x="{peer}" y="{label}" text-anchor="middle">the peer</text>
"##,
        height = bottom + 30,
        label = bottom + 16,
    );
    for (index, (start, name)) in DRAWN.iter().enumerate() {
        let (ratio, y) = (ratio(tables, start), (index + 2) * ROW_HEIGHT);
        let (width, colour) =
            (ratio * PIXELS_PER_TIME, if ratio < 1.0 { "#d9822b" } else { "#4c8dc9" });
        let (baseline, name_x, ratio_x) = (y + 13, LEFT - 8.0, peer.max(LEFT + width) + 6.0);
        _ = writeln!(
            svg,
            r#"<text x="{name_x}" y="{baseline}" text-anchor="end">{name}</text>
<rect x="{LEFT}" y="{y}" width="{width:.0}" height="17" fill="{colour}"/>
<text x="{ratio_x:.0}" y="{baseline}">{ratio:.1}×</text>"#
        );
    }
    svg + &format!("<path d=\"M{peer} 42V{bottom}\" stroke=\"black\"/>\n</svg>\n")
}
