//! `issue`: signs a receipt for files.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use vitni::{
    Action, Amount, Binding, Cause, Cost, Hash, LogPolicy, Method, RECEIPT_MEMBER, Receipt, Status,
    content::ContentHash, input, json::Document,
};

use crate::{
    cli::example,
    exit::{Exit, advise},
    flags::{self, KeyFlag, apply},
    output,
};

pub(crate) const EXAMPLE: &str = "vitni-verify issue --key srv.key --method mcp:add --input arguments.json --output result.json > receipt.jws";

#[derive(clap::Args)]
#[command(after_help = example(EXAMPLE))]
pub(crate) struct Args {
    #[command(flatten)]
    key: KeyFlag,
    /// What was done: mcp:TOOL, a2a:SKILL or local:NAME. The binding decides how files are hashed
    #[arg(long)]
    method: Method,
    /// The request: an MCP call's arguments, an A2A message, or any file for local
    #[arg(long, value_name = "FILE")]
    input: PathBuf,
    /// The result: an MCP result, an A2A artifact, or any file for local
    #[arg(long, value_name = "FILE", required_unless_present = "started")]
    output: Option<PathBuf>,
    /// Print the output with the receipt inside it, instead of the receipt alone
    #[arg(long)]
    attach: bool,
    /// Who asked
    #[arg(long, value_name = "ID")]
    requester: Option<String>,
    /// A file with the request's authorization token. Only its hash is recorded
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Mark the receipt as not to be accepted without proof that a log holds it
    #[arg(long)]
    logged_required: bool,
    #[command(flatten)]
    outcome: OutcomeFlags,
    #[command(flatten)]
    links: LinkFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Cost and status")]
struct OutcomeFlags {
    /// Model tokens used
    #[arg(long, value_name = "N", default_value_t)]
    tokens: Amount,
    /// Millionths of a US dollar
    #[arg(long, value_name = "N", default_value_t)]
    usd_micros: Amount,
    /// Milliseconds taken
    #[arg(long, value_name = "N", default_value_t)]
    wall_ms: Amount,
    /// A reference to a payment
    #[arg(long, value_name = "REF")]
    rail_ref: Option<String>,
    /// How it ended [default: OK, or FAILED for an MCP result with isError]
    #[arg(long, value_parser = flags::status(), ignore_case = true)]
    status: Option<String>,
    /// Why, with any status but OK
    #[arg(long, value_parser = cause(), ignore_case = true, requires = "status")]
    reason: Option<Cause>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Links to other receipts")]
struct LinkFlags {
    /// A file with the receipt for the action that caused this one
    #[arg(long, value_name = "FILE")]
    parent: Option<PathBuf>,
    /// Sign that the action has begun, so that the calls it delegates have a parent
    #[arg(long, conflicts_with_all = ["output", "attach", "OutcomeFlags", "finishes"])]
    started: bool,
    /// A file with the started receipt that this one finishes
    #[arg(long, value_name = "FILE", conflicts_with = "parent")]
    finishes: Option<PathBuf>,
    /// A file with the receipt that came back from a delegated call; repeat it for each
    #[arg(long, value_name = "FILE", requires = "finishes")]
    child: Vec<PathBuf>,
    /// A file with an earlier receipt of yours that this one withdraws
    #[arg(long, value_name = "FILE")]
    corrects: Option<PathBuf>,
}

fn cause() -> impl TypedValueParser<Value = Cause> {
    let words = PossibleValuesParser::new(Cause::ALL.iter().map(|cause| cause.as_str()));
    words.try_map(|word| Cause::from_word(&word.to_uppercase()).ok_or("no such reason"))
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let performer = args.key.read()?;
    let binding = args.method.binding();
    let unhashable = |flag: &str, path: &Path| {
        format!("cannot hash {flag} {} for the {binding} binding", path.display())
    };
    let input = flags::read_file("--input", &args.input)?;
    let inputs = ContentHash::of_inputs(binding, &input);
    let inputs = inputs.with_context(|| unhashable("--input", &args.input))?;
    let output = args.output.as_ref().map(|path| flags::read_file("--output", path)).transpose()?;
    if binding == Binding::Mcp {
        refuse_whole_messages(&input, output.as_deref())?;
    }
    let started = args
        .links
        .finishes
        .as_deref()
        .map(|path| read_started(path, &args.method, inputs, performer.id()))
        .transpose()?;

    let mut action = match args.output.as_ref().zip(output.as_ref()) {
        Some((path, output)) => Action::with_outputs(args.method, inputs, output)
            .with_context(|| unhashable("--output", path))?,
        None => Action::started(args.method, inputs),
    };
    action = apply(action, args.requester, Action::requester);
    action = apply(
        action,
        args.token_file.as_deref().map(flags::read_token).transpose()?,
        Action::token,
    );
    action = apply(
        action,
        args.logged_required.then_some(LogPolicy::LoggedRequired),
        Action::log_policy,
    );
    action = args.outcome.apply(action)?;
    action = args.links.apply(action, started.as_ref().map(|it| &it.receipt), performer.id())?;
    let signed = performer.sign(action)?;

    let text = match output.filter(|_| args.attach) {
        Some(output) => {
            attached(&output, binding, &signed, started.as_ref().map(|it| it.signed.as_str()))
                .map_err(|error| {
                    advise(
                        format_args!("cannot attach the receipt to --output: {error}"),
                        "Leave out --attach, and keep the receipt in a file beside the output.",
                    )
                })?
        }
        None => signed.into(),
    };
    let mut out = output::stdout();
    writeln!(out, "{}", text.trim_end())?;
    out.flush()?;
    Ok(Exit::Success)
}

/// Hashing a whole message would give a receipt that matches no call, and would hide `isError`.
fn refuse_whole_messages(input: &[u8], output: Option<&[u8]>) -> anyhow::Result<()> {
    let as_message =
        |file| Document::parse_file(file).ok().filter(|it| it.root().get_str("jsonrpc").is_some());
    if as_message(input)
        .is_some_and(|it| it.root().get_str("method").as_deref() == Some("tools/call"))
    {
        return Err(advise(
            "--input is a whole JSON-RPC request",
            "Give only its params.arguments.",
        ));
    }
    if output.and_then(as_message).is_some() {
        return Err(advise("--output is a whole JSON-RPC response", "Give only its result."));
    }
    Ok(())
}

fn attached(
    output: &[u8],
    binding: Binding,
    signed: &str,
    started: Option<&str>,
) -> anyhow::Result<String> {
    let document = Document::parse_file(output)?;
    if let Some(name) = document.root().repeated_name() {
        bail!("it repeats the member name {name:?}");
    }
    // In a local output, any member but the receipt's own would change the hash.
    let started = started
        .filter(|_| binding != Binding::Local)
        .map(|started| (input::STARTED_MEMBER, started));
    let members: Vec<_> = [(RECEIPT_MEMBER, signed)].into_iter().chain(started).collect();
    Ok(input::attach(&document, document.root(), binding, &members)?)
}

impl OutcomeFlags {
    fn apply(self, action: Action) -> anyhow::Result<Action> {
        let Self { tokens, usd_micros, wall_ms, rail_ref, status, reason } = self;
        let status = status.map(|word| {
            Status::from_parts(&word, reason).ok_or_else(|| match reason {
                Some(_) => anyhow!("--status OK takes no --reason"),
                None => anyhow!("--status {word} needs a --reason, such as INTERNAL_ERROR"),
            })
        });
        Ok(apply(
            action.cost(Cost { tokens, usd_micros, wall_ms, rail_ref }),
            status.transpose()?,
            Action::status,
        ))
    }
}

impl LinkFlags {
    fn apply(
        self,
        mut action: Action,
        started: Option<&Receipt>,
        performer_id: &str,
    ) -> anyhow::Result<Action> {
        if let Some(path) = &self.parent {
            action = action.parent(&read_receipt("--parent", path)?.receipt);
        }
        if let Some(started) = started {
            let children =
                self.child.iter().map(|path| Ok(read_receipt("--child", path)?.receipt.id));
            action = action.finishes(started, children.collect::<anyhow::Result<Vec<Hash>>>()?);
        }
        if let Some(path) = &self.corrects {
            action = action.corrects(read_own("--corrects", path, performer_id)?.receipt.id);
        }
        Ok(action)
    }
}

/// A receipt that a flag names. It is only being named, so it is not verified.
struct Named {
    signed: String,
    receipt: Receipt,
}

/// The started receipt in a file, if it is for this action.
fn read_started(
    path: &Path,
    method: &Method,
    inputs: ContentHash,
    performer_id: &str,
) -> anyhow::Result<Named> {
    let named = read_own("--finishes", path, performer_id)?;
    let (started, name) = (&named.receipt, path.display());
    anyhow::ensure!(started.is_started(), "--finishes {name} was not issued with --started");
    let is_same = (&started.method, started.inputs_hash, started.ext.exact_inputs)
        == (method, inputs.hash, inputs.exact);
    anyhow::ensure!(is_same, "--finishes {name} is for another method or input");
    Ok(named)
}

fn read_own(flag: &str, path: &Path, performer_id: &str) -> anyhow::Result<Named> {
    let named = read_receipt(flag, path)?;
    let is_own = named.receipt.performer_id == performer_id;
    anyhow::ensure!(is_own, "{flag} {} is another performer's receipt", path.display());
    Ok(named)
}

/// The one receipt in a file.
fn read_receipt(flag: &str, path: &Path) -> anyhow::Result<Named> {
    let records = input::records(&flags::read_file(flag, path)?);
    input::with_receipts(&records, |found| {
        let found: Vec<_> = found.iter().filter(|found| !found.is_companion).collect();
        let [only] = &found[..] else {
            bail!("{flag} {} has to hold one receipt, and holds {}", path.display(), found.len());
        };
        let receipt = only.signed.clone().and_then(|signed| {
            Ok(Named { receipt: Receipt::read_unverified(&signed)?, signed: signed.into() })
        });
        receipt.with_context(|| format!("cannot read {flag} {}:{}", path.display(), only.line))
    })
}
