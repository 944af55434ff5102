//! `bundle`: receipts, proofs and content in one file.

mod choose;

use std::{io::Write, path::PathBuf};

use anyhow::Context;
use vitni::{
    Hash, Receipt,
    audit::Field,
    bundle::{Bundle, BundleError},
    input::MAX_RECORD_BYTES,
};
use vitni_store::{ContentDir, Log};

use crate::{
    cli::example,
    exit::{Exit, advise, tell},
    input::Files,
    log::open_log,
    output::{self, count, escape, grouped},
    selection::SelectionFlags,
};
use choose::{Item, explain};

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify bundle journal.jsonl --log log --content kept > evidence.json"))]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// Take proofs from this log's folder, in place of any that came with the receipts; may be repeated
    #[arg(long, value_name = "DIR")]
    log: Vec<PathBuf>,
    /// Prove under the earliest checkpoint that has this many co-signatures
    #[arg(long, value_name = "N", default_value_t = 0, requires = "log")]
    witnesses: usize,
    /// Only the receipt with this id, and those on its path to the root
    #[arg(long, value_name = "ID", conflicts_with_all = ["tree", "from", "to", "conditions"])]
    leaf: Option<Hash>,
    /// Only the whole tree around the receipt with this id, or the beginning of it; may be repeated
    #[arg(long, value_name = "ID")]
    tree: Vec<String>,
    /// Include the receipts' inputs and outputs from this folder, where they are named by their hashes.
    /// Nothing else is included, not even what the receipts came with
    #[arg(long, value_name = "DIR")]
    content: Option<PathBuf>,
    #[command(flatten)]
    selection: SelectionFlags,
}

struct Packer {
    logs: Vec<Log>,
    witnesses: usize,
    content: Option<ContentDir>,
    bundle: Bundle,
    receipts: usize,
    proofs: usize,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let files = args.files.without(args.content.iter().chain(&args.log));
    let mut packer = Packer {
        logs: args.log.iter().map(|folder| open_log(folder)).collect::<Result<_, _>>()?,
        witnesses: args.witnesses,
        content: args.content.map(ContentDir::open).transpose()?,
        bundle: Bundle::new(),
        receipts: 0,
        proofs: 0,
    };
    let add_tree = |query: vitni::audit::Query, id: &String| {
        query.matching(Field::Tree, id).context("cannot use --tree")
    };
    let query = args.tree.iter().try_fold(args.selection.query()?, add_tree)?;
    // A faulty line has no place in one tree or path, but it may be what a wider selection lacks.
    let marks_faults = args.leaf.is_none() && query.conditions().all(|(it, _)| it != Field::Tree);
    let (lines, faults) =
        choose::read(files.open_journals()?, &query, marks_faults, args.leaf.is_none())?;
    let lines: Vec<_> = match args.leaf {
        Some(leaf) => {
            choose::path_from(leaf, lines.iter().flatten())?.into_iter().map(Ok).collect()
        }
        None => lines.iter().map(Result::as_ref).collect(),
    };
    anyhow::ensure!(
        lines.iter().any(|line| line.is_ok()),
        "there is no whole receipt to bundle{}",
        if query.selects_all() { "" } else { " among those selected" }
    );
    lines.chunks(4096).try_for_each(|lines| packer.add(lines))?;

    let pieces: Vec<_> = packer.bundle.pieces().collect();
    let pieces: Vec<_> = pieces.iter().map(|piece| escape::json(piece)).collect();
    // An escape is longer than its character.
    if pieces.iter().map(|piece| piece.len()).sum::<usize>() > MAX_RECORD_BYTES {
        return Err(explain(BundleError::TooLarge));
    }
    let mut out = output::stdout();
    pieces.iter().try_for_each(|piece| out.write_all(piece.as_bytes()))?;
    out.flush()?;
    tell(format_args!(
        "Bundled {}, {} with a proof, and {} of their inputs and outputs. Nothing was verified.",
        count(packer.receipts, "receipt"),
        grouped(packer.proofs),
        grouped(packer.bundle.contents())
    ));
    let missing = choose::missing_relatives(lines.iter().flatten().copied());
    if missing > 0 {
        tell(format_args!(
            "Its receipts name {} that it lacks, as parent or child, so whoever audits it will need --share.",
            count(missing, "receipt")
        ));
    }
    if faults > 0 && marks_faults {
        tell(format_args!(
            "It also marks {}, for whoever checks it.",
            count(faults, "faulty line")
        ));
    }
    Ok(Exit::of_verdict(faults == 0))
}

impl Packer {
    fn add(&mut self, lines: &[Result<&Item, &Option<Hash>>]) -> anyhow::Result<()> {
        let entries: Vec<_> = lines.iter().flatten().map(|item| item.entry).collect();
        let mut proofs = vec![None; entries.len()];
        for log in &self.logs {
            for (proof, found) in
                proofs.iter_mut().zip(log.prove(&entries, self.witnesses, None)?)
            {
                *proof = proof.take().or(found);
            }
        }
        let mut proofs = proofs.into_iter();
        for line in lines {
            let item = match line {
                Ok(item) => item,
                Err(text_hash) => {
                    self.bundle.add_fault(**text_hash).map_err(explain)?;
                    continue;
                }
            };
            let proof = proofs.next().flatten();
            if proof
                .as_ref()
                .is_some_and(|proof| proof.checkpoint.unverified_witnesses() < self.witnesses)
            {
                return Err(advise(
                    format_args!(
                        "no checkpoint that holds {} has {} co-signatures",
                        item.entry.receipt_id, self.witnesses
                    ),
                    "Each witness adds one with `vitni-verify log cosign`.",
                ));
            }
            let proof = proof.map(|proof| proof.to_string());
            let proof = proof.as_ref().or(item.proof.as_ref());
            self.bundle.add(&item.signed, proof.map(String::as_str)).map_err(explain)?;
            if let Some(content) = &self.content
                && let Ok(receipt) = Receipt::read_unverified(&item.signed)
            {
                self.bundle.add_content(&receipt, content).map_err(explain)?;
            }
            self.receipts += 1;
            self.proofs += usize::from(proof.is_some());
        }
        Ok(())
    }
}
