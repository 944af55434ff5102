//! `bundle`: receipts, proofs and content in one file.

use std::{collections::HashMap, io::Write, path::PathBuf};

use vitni::{
    Hash, Receipt,
    bundle::{Bundle, BundleError},
    input::{Found, MAX_RECORD_BYTES, MAX_RECORD_RECEIPTS},
    log::Entry,
};
use vitni_store::{ContentDir, Log};

use crate::{
    cli::example,
    exit::{Exit, advise, tell},
    input::{Files, entries_in, report_fault},
    log::open_log,
    output::{self, count, escape, grouped},
};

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
    #[arg(long, value_name = "ID")]
    leaf: Option<Hash>,
    /// Include the receipts' inputs and outputs from this folder, where they are named by their hashes.
    /// Nothing else is included, not even what the receipts came with
    #[arg(long, value_name = "DIR")]
    content: Option<PathBuf>,
}

/// A receipt as it was read.
struct Item {
    entry: Entry,
    signed: String,
    proof: Option<String>,
}

/// An item; or a faulty line, with the hash of its text.
type Line = Result<Item, Option<Hash>>;

struct Packer {
    logs: Vec<Log>,
    witnesses: usize,
    content: Option<ContentDir>,
    bundle: Bundle,
    receipts: usize,
    proofs: usize,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let mut packer = Packer {
        logs: args.log.iter().map(|folder| open_log(folder)).collect::<Result<_, _>>()?,
        witnesses: args.witnesses,
        content: args.content.map(ContentDir::open).transpose()?,
        bundle: Bundle::new(),
        receipts: 0,
        proofs: 0,
    };
    let (lines, faults) = read(&args.files.without_empty()?, args.leaf.is_none())?;
    let lines: Vec<_> = match args.leaf {
        Some(leaf) => path_from(leaf, lines.iter().flatten())?.into_iter().map(Ok).collect(),
        None => lines.iter().map(Result::as_ref).collect(),
    };
    anyhow::ensure!(lines.iter().any(|line| line.is_ok()), "there is no whole receipt to bundle");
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
    if faults > 0 && args.leaf.is_none() {
        tell(format_args!(
            "It also marks {}, for whoever checks it.",
            count(faults, "faulty line")
        ));
    }
    Ok(Exit::of_verdict(faults == 0))
}

/// Each distinct signed receipt, with any proof that some copy came with, and if all is wanted each
/// fault; and how many lines were no receipt, or came with other content than it names.
fn read(files: &Files, is_all_wanted: bool) -> anyhow::Result<(Vec<Line>, usize)> {
    let (mut lines, mut places, mut faults, mut bytes) = (Vec::<Line>::new(), HashMap::new(), 0, 0);
    files.for_each(
        |_, found| {
            let item = |found: &Found, entry| {
                found.compare_unverified().map_err(|fault| (found.line, fault))?;
                let signed = found.signed.as_deref().unwrap_or_default().into();
                Ok(Item { entry, signed, proof: found.proof.as_deref().map(String::from) })
            };
            let items = entries_in(found, item).into_iter().map(Result::flatten).zip(found);
            let with_hash = |(item, found): (Result<_, _>, &Found)| {
                (item.is_err().then(|| found.text_hash()).flatten(), item)
            };
            items.map(with_hash).collect::<Vec<_>>()
        },
        |file, read| {
            for (text_hash, item) in read {
                let Some(item) = report_fault(file, item, &mut faults) else {
                    lines.extend(is_all_wanted.then_some(Err(text_hash)));
                    continue;
                };
                let place = *places.entry(item.entry.signed_hash).or_insert(lines.len());
                if let Some(Ok(first)) = lines.get_mut(place) {
                    first.proof = first.proof.take().or(item.proof);
                } else {
                    bytes += item.signed.len();
                    lines.push(Ok(item));
                }
            }
            let is_full = bytes > MAX_RECORD_BYTES || lines.len() > MAX_RECORD_RECEIPTS;
            if is_all_wanted && is_full { Err(explain(BundleError::TooLarge)) } else { Ok(()) }
        },
    )?;
    Ok((lines, faults))
}

/// Every copy of the leaf, then of its parent, and so on.
fn path_from<'a>(
    leaf: Hash,
    items: impl Iterator<Item = &'a Item>,
) -> anyhow::Result<Vec<&'a Item>> {
    let mut by_id = HashMap::<_, Vec<_>>::new();
    items.for_each(|item| by_id.entry(item.entry.receipt_id).or_default().push(item));
    let (mut path, mut next) = (Vec::new(), Some(leaf));
    while let Some(id) = next {
        let role = if id == leaf { "the leaf" } else { "the leaf's ancestor" };
        let copies = by_id.remove(&id).ok_or_else(|| {
            advise(
                format_args!("{role} {id} is not among the input"),
                "Give the files of every performer on the path. `vitni-verify show` prints receipts' ids.",
            )
        })?;
        next = Receipt::read_unverified(&copies[0].signed)?.parent.map(|parent| parent.receipt_id);
        path.extend(copies);
    }
    Ok(path)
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

fn explain(error: BundleError) -> anyhow::Error {
    match error {
        BundleError::TooLarge => {
            advise(error, "Make several bundles, or choose one path with --leaf.")
        }
        error => error.into(),
    }
}
