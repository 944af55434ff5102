//! `check`: full verification of each receipt, printed as it goes.

use std::{
    collections::BTreeSet,
    fmt::{self, Write as _},
    io::Write,
    path::PathBuf,
    time::Duration,
};

use vitni::{
    Expect, Method, Reason, Verified,
    content::Form,
    text::Printable,
    verdict::{Caveat, Verdict},
};

use crate::{
    cli::example,
    exit::{Exit, tell},
    flags::{self, apply},
    input::Files,
    output::{self, bad, count, escape, faint, good, grouped},
    verification::VerificationFlags,
    whole_message::{refuse_request, refuse_response},
};

const EXAMPLE: &str =
    "vitni-verify check receipt.jws --keys keys.json --performer srv --output result.json";

#[derive(clap::Args)]
#[command(after_help = example(EXAMPLE))]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    verification: VerificationFlags,
    /// The performer that must have signed
    #[arg(long, value_name = "ID")]
    performer: Option<String>,
    /// The method that it must be for, such as mcp:add
    #[arg(long)]
    method: Option<Method>,
    /// The status that it must record
    #[arg(long, value_parser = flags::status(), ignore_case = true)]
    status: Option<String>,
    /// The input that it must be for
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The output that it must be for
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// A file with the authorization token that it must name
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// How old it may be, such as 90s, 5m or 7d
    #[arg(long, value_name = "AGE", value_parser = flags::duration)]
    max_age: Option<Duration>,
    /// How to print the verdicts
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// For a person
    #[default]
    Text,
    /// A line of JSON for each receipt
    Json,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let verification = args.verification.load()?;
    let input = args.input.map(|path| flags::read_file("--input", &path)).transpose()?;
    let output = args.output.map(|path| flags::read_file("--output", &path)).transpose()?;
    let token = args.token_file.as_deref().map(flags::read_token).transpose()?;

    let mut expect =
        verification.apply(args.method.as_ref().map_or_else(Expect::any, Expect::method));
    expect = apply(expect, args.performer, Expect::performer);
    expect = apply(expect, args.status, Expect::status);
    expect = apply(expect, input.as_ref(), Expect::inputs);
    expect = apply(expect, output.as_ref(), Expect::outputs);
    expect = apply(expect, token, Expect::token);
    expect = apply(expect, args.max_age, Expect::max_age);

    let (mut out, mut valid, mut all) = (output::stdout(), 0, 0);
    let mut reasons = BTreeSet::new();
    args.files.without(args.verification.folders()).open()?.for_each(
        |file, found| {
            let verdicts = verification.verifier.verify_found(found, &expect);
            let mut text = String::with_capacity(verdicts.len() * 512);
            for verdict in &verdicts {
                _ = match args.format {
                    Format::Text => write_text(&mut text, file, verdict),
                    Format::Json => writeln!(
                        text,
                        "{}",
                        escape::json(&verdict.to_json(&format!("{file}:{}", verdict.line)))
                    ),
                };
            }
            let rejected =
                verdicts.iter().filter_map(|it| Some(it.result.as_ref().err()?.reason()));
            (text, rejected.collect::<Vec<_>>(), verdicts.len())
        },
        |_, (text, rejected, all_here)| {
            (valid, all) = (valid + all_here - rejected.len(), all + all_here);
            reasons.extend(rejected);
            out.write_all(text.as_bytes())?;
            Ok(out.flush()?)
        },
    )?;
    // Only a hint, since a local receipt may well be for a whole message.
    let has = |reason| reasons.contains(&reason);
    let hints = [
        input.as_deref().filter(|_| has(Reason::InputsMismatch)).map(refuse_request),
        output.as_deref().filter(|_| has(Reason::OutputsMismatch)).map(refuse_response),
    ];
    hints
        .into_iter()
        .filter_map(|it| it?.err())
        .for_each(|hint| tell(format_args!("hint: {hint}")));
    if args.format == Format::Text && all > 1 {
        tell(format_args!(
            "{}: {} valid, {} rejected",
            count(all, "receipt"),
            grouped(valid),
            grouped(all - valid)
        ));
    }
    Ok(Exit::of_verdict(valid == all))
}

fn write_text(text: &mut String, file: &str, Verdict { line, result }: &Verdict) -> fmt::Result {
    let file = Printable(file);
    let receipt = match result {
        Ok(receipt) => receipt,
        Err(rejection) => return writeln!(text, "{} {file}:{line}  {rejection}", bad("REJECTED")),
    };
    writeln!(
        text,
        "{}    {file}:{line}  {}, status {}, {}, at {}",
        good("valid"),
        output::action(receipt.method.as_str(), &receipt.performer_id),
        output::painted_status(receipt.outcome()),
        output::cost(&receipt.cost.tokens, &receipt.cost.usd_micros, &receipt.cost.wall_ms),
        receipt.ts.readable(),
    )?;
    writeln!(text, "         {}", faint(Scope(receipt)))
}

/// What a valid verdict covers, and what it does not.
struct Scope<'a>(&'a Verified);

impl fmt::Display for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let compared = |form| match form {
            None => "not compared",
            Some(Form::LocalJson) => "match as canonical JSON",
            Some(Form::Bytes) => "match as raw bytes",
            Some(_) => "match",
        };
        let (inputs, outputs) =
            (compared(self.0.inputs_matched()), compared(self.0.outputs_matched()));
        write!(f, "level {}", self.0.level())?;
        if let Some(logged) = self.0.logged() {
            write!(f, ", entry {} of {}", logged.index, Printable(&logged.origin))?;
            let clock = if logged.is_witnessed { "witnessed" } else { "logged" };
            logged.time.map_or(Ok(()), |time| write!(f, ", {clock} by {}", time.readable()))?;
        }
        write!(f, "; inputs {inputs}; outputs {outputs}")?;
        let is_shown = |caveat: &Caveat| {
            matches!(
                caveat,
                Caveat::InputsNotCompared
                    | Caveat::OutputsNotCompared
                    | Caveat::PerformerNotCompared
                    | Caveat::OwnJudgement
            )
        };
        self.0
            .caveats()
            .filter(|caveat| !is_shown(caveat))
            .try_for_each(|caveat| write!(f, "; {caveat}"))?;
        f.write_str("; status, cost and time are the performer's word")
    }
}
