//! `issue`: signs a receipt for files.

mod links;
mod records;

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use vitni::{
    Action, Cause, Cost, Method, Performer, Signer, SigningKey, Status,
    content::ContentHash,
    input,
    json::Document,
    members::{Amount, Binding, LogPolicy, RECEIPT_MEMBER},
};

use crate::{
    cli::example,
    exit::{Exit, advise},
    flags::{self, apply},
    output,
    signer::{SignerFlags, Signing},
    whole_message,
};
use links::LinkFlags;
use records::RecordFlags;
pub(crate) use records::keep_content;

const EXAMPLE: &str = "vitni-verify issue --key srv.key --method mcp:add --input arguments.json --output result.json > receipt.jws";

#[derive(clap::Args)]
#[command(after_help = example(EXAMPLE))]
pub(crate) struct Args {
    #[command(flatten)]
    signer: SignerFlags,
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
    /// An extension, such as com.example/model=m1. The value is JSON, or else a string
    #[arg(long, value_name = "NAME=VALUE", value_parser = extension)]
    ext: Vec<(String, String)>,
    #[command(flatten)]
    records: RecordFlags,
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
    #[arg(long, value_parser = flags::one_of(Cause::ALL), ignore_case = true, requires = "status")]
    reason: Option<Cause>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    match args.signer.read()? {
        Signing::InMemory(performer) => issue(args, &performer, Some(performer.signer())),
        Signing::ByCommand(performer) => issue(args, &performer, None),
    }
}

fn issue(
    args: Args,
    performer: &Performer<impl Signer>,
    private_key: Option<&SigningKey>,
) -> anyhow::Result<Exit> {
    let binding = args.method.binding();
    ensure!(!args.method.name().is_empty(), "--method {} has no name after the colon", args.method);
    let unhashable = |flag: &str, path: &Path| {
        format!("cannot hash {flag} {} for the {binding} binding", path.display())
    };
    let input = flags::read_file("--input", &args.input)?;
    let inputs = ContentHash::of_inputs(binding, &input);
    let inputs = inputs.with_context(|| unhashable("--input", &args.input))?;
    let output = args.output.as_ref().map(|path| flags::read_file("--output", path)).transpose()?;
    ensure!(
        args.output.as_ref() != Some(&args.input) || output.as_ref() == Some(&input),
        "{} cannot be read twice; save it in a file first",
        args.input.display()
    );
    if binding == Binding::Mcp {
        // Hashing a whole message would give a receipt that matches no call, and hide `isError`.
        whole_message::refuse_request(&input)?;
        output.as_deref().map(whole_message::refuse_response).transpose()?;
    }
    let started = args.links.read_started(&args.method, inputs, performer.id())?;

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
    for (name, value) in &args.ext {
        let value = Document::parse(value.as_bytes())?;
        action = action.ext(name, &value).context("cannot use --ext")?;
    }

    let printed = |signed: &str| match output.as_ref().filter(|_| args.attach) {
        Some(output) => {
            attached(output, binding, signed, started.as_ref().map(|it| it.signed.as_str()))
        }
        None => Ok(signed.into()),
    };
    // Whatever could stop the receipt from being printed is tried before it is journalled.
    let trial = printed("").map_err(|error| {
        advise(
            format_args!("cannot attach the receipt to --output: {error}"),
            "Leave out --attach, and keep the receipt in a file beside the output.",
        )
    })?;
    ensure!(
        !private_key.is_some_and(|key| key.is_exposed_in(trial.as_bytes())),
        "--output holds the key, so --attach would print the private key"
    );
    let signed = args.records.sign(performer, action, binding, &input, output.as_deref())?;
    output::print(format_args!("{}\n", printed(&signed)?.trim_end()))?;
    Ok(Exit::Success)
}

/// The name, and the value as JSON text.
fn extension(flag: &str) -> Result<(String, String), &'static str> {
    let (name, value) = (flag.split_once('=').filter(|(name, _)| !name.is_empty()))
        .ok_or("write NAME=VALUE, such as com.example/model=m1")?;
    match Document::parse(value.as_bytes()) {
        Ok(_) => Ok((name.into(), value.into())),
        Err(_) if value.starts_with(['{', '[', '"']) => Err("the value is not valid JSON"),
        Err(_) => Ok((name.into(), vitni::json::quote(value))),
    }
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
