//! `list`: the selected receipts, a row each. Only those are verified.

mod layout;
mod rows;

use std::{
    collections::{BTreeSet, HashSet},
    io::Write,
    num::NonZeroUsize,
};

use vitni::{
    Expect, Timestamp,
    audit::{Audit, Glance, Query},
    input::Found,
    members::Amount,
    verdict::Verdict,
};

use crate::{
    cli::example,
    exit::Exit,
    input::{Files, Input},
    output,
    selection::{self, SelectionFlags},
    verification::{Verification, VerificationFlags},
};
use layout::{Format, Layout};
use rows::{Rank, Row, Rows, Sort};

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify list receipts/ --keys keys.json --from 7d --where status=FAILED"))]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    verification: VerificationFlags,
    /// Put the rows in this order, and not in the order read
    #[arg(long, value_enum, ignore_case = true)]
    sort: Option<Sort>,
    /// Keep only so many rows: the latest, or with --sort cost the dearest
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// How to print the rows
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    selection: SelectionFlags,
}

struct Lister<'a> {
    verification: &'a Verification,
    query: &'a Query,
    sort: Option<Sort>,
    layout: Layout<'a>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let (query, verification) = (args.selection.query()?, args.verification.load()?);
    let sort = args.sort.or(args.limit.map(|_| Sort::Time));
    let limit = args.limit.map_or(usize::MAX, usize::from);
    let layout =
        Layout { format: args.format, zone: query.zone(), store: verification.content.as_ref() };
    let mut rows = Rows::new(output::stdout(), layout.heading(), sort, limit);
    let lister = Lister { verification: &verification, query: &query, sort, layout };
    let mut input = args.files.without(args.verification.folders()).open_journals()?;

    if query.needs_trees() {
        lister.list_trees(&mut input, &mut rows)?;
    } else {
        let is_worth_two_readings = args.limit.is_some() && input.is_rereadable();
        let cutoff = is_worth_two_readings.then(|| lister.cutoff(&mut input, limit)).transpose()?;
        let cutoff = cutoff.flatten();
        let is_high =
            |glance: &Glance| cutoff.as_ref().is_none_or(|it| lister.rank_of(glance) >= *it);
        lister.list(&mut input, &mut rows, true, is_high)?;
        // Copies and forgeries may have taken the places above the cutoff.
        if cutoff.is_some() && !rows.is_full() {
            lister.list(&mut input, &mut rows, false, |glance| !is_high(glance))?;
        }
    }
    rows.finish()
}

impl Lister<'_> {
    fn rank(&self, ts: Timestamp, usd_micros: impl FnOnce() -> Amount) -> Rank {
        (if self.sort == Some(Sort::Cost) { usd_micros() } else { Amount::default() }, ts)
    }

    fn rank_of(&self, glance: &Glance) -> Rank {
        self.rank(glance.date(), || glance.usd_micros())
    }

    /// The rank below which no receipt need be verified, unless there are few enough to verify all.
    fn cutoff(&self, input: &mut Input, limit: usize) -> anyhow::Result<Option<Rank>> {
        let mut highest = BTreeSet::new();
        let rank = |found: &Found| {
            let look = |glance: &Glance| glance.meets(self.query).then(|| self.rank_of(glance));
            Glance::at(found.signed.as_deref().ok()?, look)?
        };
        input.for_each(
            |_, found| {
                let mut ranks: Vec<_> = found.iter().filter_map(rank).collect();
                ranks.sort_unstable();
                ranks.dedup();
                ranks.split_off(ranks.len().saturating_sub(limit))
            },
            |_, ranks| {
                highest.extend(ranks);
                (limit..highest.len()).for_each(|_| _ = highest.pop_first());
                Ok(())
            },
        )?;
        Ok(highest.first().filter(|_| highest.len() == limit).cloned())
    }

    /// Lists the selected receipts that `is_wanted` picks. A line too damaged to be judged might be
    /// one of them, so `wants_damage` has such lines reported.
    fn list(
        &self,
        input: &mut Input,
        rows: &mut Rows<impl Write + Send>,
        wants_damage: bool,
        is_wanted: impl Fn(&Glance) -> bool + Sync,
    ) -> anyhow::Result<()> {
        let picks = |found: &Found| {
            let look = |glance: &Glance| glance.meets(self.query) && is_wanted(glance);
            let signed = found.signed.as_deref().ok();
            signed.and_then(|signed| Glance::at(signed, look)).unwrap_or(wants_damage)
        };
        input.for_each(
            |file, found| self.verify(file, found, picks),
            |file, verified| {
                for (verdict, row) in verified {
                    rows.note_fault(file, &verdict);
                    row.map_or(Ok(()), |row| rows.add(row))?;
                }
                rows.flush()
            },
        )
    }

    /// Verifies the whole of each selected tree, since its other receipts decide whose it is.
    fn list_trees(
        &self,
        input: &mut Input,
        rows: &mut Rows<impl Write + Send>,
    ) -> anyhow::Result<()> {
        let surveyed = selection::survey(input, self.query)?.finish(self.query);
        let picks =
            |found: &Found| found.signed.as_deref().map_or(true, |it| surveyed.is_in_tree(it));
        let (mut audit, mut candidates) = (Audit::new(), Vec::new());
        input.for_each(
            |file, found| self.verify(file, found, picks),
            |file, verified| {
                for (verdict, row) in verified {
                    rows.note_fault(file, &verdict);
                    audit.add(file, &verdict);
                    candidates.extend(row);
                }
                Ok(())
            },
        )?;
        let report = audit.answer(self.query.clone());
        let context: HashSet<_> =
            report.entries().filter(|it| it.is_context).map(|it| it.id).collect();
        candidates.retain(|row| !context.contains(&Some(row.id)));
        candidates.into_iter().try_for_each(|row| rows.add(row))
    }

    /// The verdict on each receipt that `picks` picks, and its row if it is valid.
    fn verify(
        &self,
        file: &str,
        found: &[Found],
        picks: impl Fn(&Found) -> bool,
    ) -> Vec<(Verdict, Option<Row>)> {
        let picked: Vec<_> = found.iter().filter(|found| picks(found)).cloned().collect();
        let expect = self.verification.apply(Expect::any());
        let verdicts = self.verification.verifier.verify_found(&picked, &expect);
        let with_row = |(verdict, found): (Verdict, &Found)| {
            let row = verdict.result.as_ref().ok().map(|receipt| Row {
                rank: self.rank(receipt.ts, || receipt.cost.usd_micros.clone()),
                id: receipt.id,
                text: self.layout.row(file, found, receipt),
            });
            (verdict, row)
        };
        verdicts.into_iter().zip(&picked).map(with_row).collect()
    }
}
