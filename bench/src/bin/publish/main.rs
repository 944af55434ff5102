//! Puts tables into docs/performance.md, and draws the page's chart again. Each argument is a file
//! of tables that is named after its part of the benchmark.
//!
//! The page keeps every missed target, the rows of the chart, and as many of the [`NOTABLE`] rows
//! as fit. A comment such as `<!-- library -->` marks where each part's tables begin.

mod chart;

use std::{env, fs, io, path::PathBuf};

const PAGE: &str = "docs/performance.md";
const CHART: &str = "docs/performance.svg";
const MOST_ROWS: usize = 40;

/// How the other rows that are worth publishing begin. Those at the end are the first to go.
const NOTABLE: [&str; 20] = [
    "EdDSA: signing a receipt",
    "ES256: signing a receipt",
    "ES256: a key's first use",
    "EdDSA: in bulk with AVX-512",
    "`proxy sign`, small call |",
    "`proxy sign --journal`, small call |",
    "`verify`, once",
    "Python: `verify`",
    "Python: signing",
    "Python: `vitni.mcp.sign`",
    "`check`, 1000000 EdDSA receipts, 20 keys, ",
    "ES256: 2,000 keys taking turns",
    "EdDSA: 200 keys taking turns",
    "`log add`",
    "`log fetch`",
    "`gate` on 20,000 files of 8 kB",
    "`proxy sign --journal --log`",
    "`rmcp` wrapper, small call |",
    "Both MCP transports, small call",
    "Importing, and then one `verify`",
];

fn main() -> io::Result<()> {
    let page = fs::read_to_string(PAGE)?;
    let (before, rest) = page.split_once("## Figures\n").expect("the page has figures");
    let (figures, after) = rest.split_once("\n## ").expect("a section follows the figures");
    let mut figures = figures.to_owned();
    for file in env::args_os().skip(1).map(PathBuf::from) {
        let part = file.file_stem().unwrap_or_default().to_string_lossy();
        figures = replace_part(&figures, &part, &fs::read_to_string(&file)?);
    }
    let figures = choose_rows(&figures).map_err(io::Error::other)?;
    fs::write(CHART, chart::draw(&figures))?;
    fs::write(PAGE, format!("{before}## Figures\n\n{figures}\n\n## {after}"))
}

/// A part that the page does not have yet goes last.
fn replace_part(figures: &str, part: &str, tables: &str) -> String {
    let mark = format!("<!-- {part} -->");
    let (before, rest) = figures.split_once(&mark).unwrap_or((figures, ""));
    let after = rest.find("<!--").map_or("", |next| &rest[next..]);
    [before, &mark, tables, after].map(str::trim).join("\n\n").trim().into()
}

fn is_row(line: &str) -> bool {
    line.starts_with("| ") && !line.starts_with("| Work |")
}

/// A lower rank is kept sooner. Rows of rank 0 have to be published, and those with none never are.
fn rank(row: &str) -> Option<usize> {
    if row.contains("**missed**") || chart::draws(row) {
        return Some(0);
    }
    NOTABLE.iter().position(|start| row[2..].starts_with(start)).map(|index| index + 1)
}

fn choose_rows(figures: &str) -> Result<String, String> {
    let mut kept: Vec<_> = figures.lines().filter(|it| is_row(it) && rank(it).is_some()).collect();
    kept.sort_by_key(|row| rank(row));
    if kept.get(MOST_ROWS).is_some_and(|row| rank(row) == Some(0)) {
        return Err(format!("the missed targets and the chart need over {MOST_ROWS} rows"));
    }
    kept.truncate(MOST_ROWS);

    let mut blocks: Vec<String> = Vec::new();
    for block in figures.split("\n\n").map(str::trim).filter(|block| !block.is_empty()) {
        let lines: Vec<_> = block.lines().filter(|it| !is_row(it) || kept.contains(it)).collect();
        if block.starts_with("| Work |") && !lines.iter().any(|line| is_row(line)) {
            // A table with no rows left takes its heading with it.
            blocks.pop_if(|heading| heading.starts_with("### "));
        } else {
            blocks.push(lines.join("\n"));
        }
    }
    Ok(blocks.join("\n\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(title: &str, rows: &[String]) -> String {
        format!("### {title}\n\n| Work | Target |\n|---|---|\n{}", rows.join("\n"))
    }

    fn missed(count: usize) -> Vec<String> {
        (0..count).map(|index| format!("| row {index} | 2×: **missed** |")).collect()
    }

    #[test]
    fn publishing_a_part_leaves_the_other_parts_alone() {
        let figures = "<!-- a -->\n\nold\n\n<!-- b -->\n\nkept";
        assert_eq!(replace_part(figures, "a", "\nnew\n"), figures.replace("old", "new"));
    }

    #[test]
    fn a_table_of_ordinary_rows_is_left_out() {
        let (dull, wanted) = (table("A", &["| dull | 2× |".into()]), table("B", &missed(1)));
        assert_eq!(choose_rows(&format!("{dull}\n\n{wanted}")), Ok(wanted));
    }

    #[test]
    fn missed_targets_push_out_notable_rows_and_are_never_dropped() {
        let notable = format!("| {} | 2× |", NOTABLE[0]);
        let with = |count| table("A", &[vec![notable.clone()], missed(count)].concat());
        assert_eq!(choose_rows(&with(MOST_ROWS - 1)), Ok(with(MOST_ROWS - 1)));
        assert_eq!(choose_rows(&with(MOST_ROWS)), Ok(table("A", &missed(MOST_ROWS))));
        assert!(choose_rows(&with(MOST_ROWS + 1)).is_err());
    }
}
