//! `show`: what receipts say, with no verification.

use std::{
    fmt::{self, Display, Write as _},
    io::Write,
};

use vitni::{Receipt, Rejection, input::Found, text::Printable, unverified::Decoded};

use crate::{
    cli::example,
    exit::{Exit, tell},
    input::Files,
    output::{self, escape, faint, notable},
};

const EXAMPLE: &str = "vitni-verify show receipt.jws";

#[derive(clap::Args)]
#[command(after_help = example(EXAMPLE))]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// How to print the receipts
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For a person
    #[default]
    Text,
    /// A line of JSON for each receipt, with its header and payload
    Json,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let (mut out, mut all_readable) = (output::stdout(), true);
    args.files.open()?.for_each(
        |file, found| {
            let (mut text, mut faults) = (String::new(), Vec::new());
            for found in found {
                let source = format!("{file}:{}", found.line);
                _ = match (decode(found), args.format) {
                    (Ok(decoded), Format::Text) => write_text(&mut text, &source, &decoded),
                    (Ok(decoded), Format::Json) => {
                        writeln!(text, "{}", escape::json(&decoded.to_json(&source)))
                    }
                    (Err(fault), _) => {
                        faults.push(format!("{}: {fault}", Printable(&source)));
                        continue;
                    }
                };
            }
            (text, faults)
        },
        |_, (text, faults)| {
            all_readable &= faults.is_empty();
            faults.iter().for_each(tell);
            out.write_all(text.as_bytes())?;
            Ok(out.flush()?)
        },
    )?;
    Ok(Exit::of_verdict(all_readable))
}

fn decode(found: &Found) -> Result<Decoded, Rejection> {
    Decoded::new(found.signed.as_ref().map_err(Clone::clone)?)
}

fn write_text(text: &mut String, source: &str, decoded: &Decoded) -> fmt::Result {
    writeln!(
        text,
        "{} {}  (anyone could have written this; verify it with check)",
        notable("UNVERIFIED"),
        Printable(source)
    )?;
    let mut field = |name: &str, value: Option<&dyn Display>| {
        if let Some(value) = value {
            _ = writeln!(
                text,
                "  {} {}",
                faint(format_args!("{name:<11}")),
                Printable(&value.to_string())
            );
        }
    };
    field("id", Some(&decoded.id()));
    let header = decoded.header();
    field(
        "key",
        Some(&format_args!(
            "{} ({})",
            header.get_str("kid").unwrap_or("none".into()),
            header.get_str("alg").unwrap_or("none".into())
        )),
    );
    match decoded.receipt() {
        Ok(receipt) => receipt_fields(&receipt, field),
        Err(rejection) => {
            field("fault", Some(&rejection));
            field("payload", Some(&decoded.payload().raw()));
        }
    }
    writeln!(text)
}

fn receipt_fields(receipt: &Receipt, mut field: impl FnMut(&str, Option<&dyn Display>)) {
    fn optional(value: &Option<impl Display>) -> Option<&dyn Display> {
        value.as_ref().map(|value| value as &dyn Display)
    }
    let Receipt { cost, ext, parent, .. } = receipt;
    field("performer", Some(&receipt.performer_id));
    field("method", Some(&receipt.method));
    field("status", Some(&output::status(receipt.outcome())));
    field("time", Some(&receipt.ts.readable()));
    field("cost", Some(&output::cost(&cost.tokens, &cost.usd_micros, &cost.wall_ms)));
    field("payment", optional(&cost.rail_ref));
    field("inputs", Some(&receipt.inputs_hash));
    field("  exactly", optional(&ext.exact_inputs));
    field("outputs", Some(&receipt.outputs_hash));
    field("  exactly", optional(&ext.exact_outputs));
    field("requester", optional(&receipt.requester_id));
    field("token hash", optional(&receipt.action_ref));
    if let Some(parent) = parent {
        field("parent", Some(&parent.receipt_id));
        field("  by", optional(&parent.performer_id));
    }
    field("phase", optional(&ext.phase));
    ext.children.iter().for_each(|child| field("child", Some(child)));
    field("corrects", optional(&ext.corrects));
    field("log policy", Some(&receipt.log_policy));
    ext.other
        .iter()
        .for_each(|(name, value)| field("extension", Some(&format_args!("{name} = {value}"))));
    receipt.unknown_members.iter().for_each(|name| field("unknown", Some(name)));
}
