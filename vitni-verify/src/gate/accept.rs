//! `accept`: signs a check's definition, or takes that back.

use std::io::Write;

use vitni::text::{Printable, Quoted};
use vitni_gate::Review;

use super::{
    project::{ConfigFlag, explain},
    sections, text,
};
use crate::{
    cli::example,
    exit::{Exit, tell},
    flags::KeyFlag,
    output::{self, notable, strong},
};

const EXAMPLE: &str = "vitni-verify accept unit --key lead.key";

#[derive(clap::Args)]
#[command(after_help = example(EXAMPLE))]
pub(crate) struct Args {
    /// The checks in vitni.toml to accept
    #[arg(value_name = "NAME", required = true)]
    checks: Vec<String>,
    /// Take back your acceptance of them
    #[arg(long)]
    withdraw: bool,
    #[command(flatten)]
    key: KeyFlag,
    #[command(flatten)]
    config: ConfigFlag,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let (signer, project) = (args.key.read()?, args.config.read()?);
    let who = Quoted(signer.id());
    // A check that is gone from the file can still be withdrawn.
    let accepted = args.checks.iter().filter(|_| !args.withdraw).map(|name| project.check(name));
    let accepted = accepted.collect::<Result<Vec<_>, _>>().map_err(explain)?;
    let review = project.review(&signer).map_err(explain)?;

    let mut out = output::stdout();
    for check in &accepted {
        writeln!(out, "{}", strong(check.name()))?;
        let mut rows = sections::whole_definition(check);
        if check.fixes_files() {
            let files = review.files(check).map_err(explain)?;
            rows.push((
                "files",
                sections::editable_share(&files, project.config_name().as_deref()),
            ));
        }
        // The approver is about to sign every one of these changes, so the list is not cut short.
        let compared = review.compare(check).map_err(explain)?;
        if compared.has_earlier {
            rows.extend(compared.details.into_iter().map(|detail| ("note", detail)));
        }
        rows.extend(sections::since_acceptance(&compared.changes));
        text::write_rows(&rows, &mut out)?;
    }
    write_set(&review, &mut out)?;
    out.flush()?;

    for check in accepted {
        let name = check.name();
        let signed = review.accept(check).map_err(explain)?;
        tell(format_args!("Accepted {name} as {who}. The receipt is {}.", signed.id()));
        if let Some(approver) = check.approver.as_ref().filter(|id| *id != signer.id()) {
            tell(format_args!("warning: {name} still needs its approver, {}", Quoted(approver)));
        }
    }
    for name in args.checks.iter().filter(|_| args.withdraw) {
        let signed = review.withdraw(name).map_err(explain)?;
        tell(format_args!("Withdrew the acceptance of {name}. The receipt is {}.", signed.id()));
    }
    Ok(Exit::Success)
}

/// The signature covers the set too, so a check that was quietly dropped has to be pointed out.
fn write_set(review: &Review, out: &mut impl Write) -> anyhow::Result<()> {
    let set = review.set();
    writeln!(out, "The set of checks: {}", set.names().collect::<Vec<_>>().join(", "))?;
    for path in set.ignore_files() {
        writeln!(out, "  leaving out what {} does", Printable(path))?;
    }
    for difference in review.set_changes() {
        writeln!(out, "  {} {difference}", notable("since you last signed,"))?;
    }
    Ok(())
}
