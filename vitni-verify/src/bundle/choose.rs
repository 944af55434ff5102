//! Which receipts go in a bundle. Nothing here is verified.

use std::collections::{HashMap, HashSet};

use vitni::{
    Hash, Receipt, Rejection,
    audit::{Field, Glance, Query, Survey, Surveyed, taking_back},
    bundle::BundleError,
    input::{Found, MAX_RECORD_BYTES, MAX_RECORD_RECEIPTS},
    log::Entry,
};

use crate::{
    exit::{advise, tell},
    input::{Input, report_fault},
    output::count,
    selection,
};

/// A receipt as it was read.
pub(super) struct Item {
    pub(super) entry: Entry,
    pub(super) signed: String,
    pub(super) proof: Option<String>,
    /// A receipt that is not selected is bundled only if it withdraws or reverses one that is.
    is_selected: bool,
}

/// An item; or a faulty line, with the hash of its text.
type Line = Result<Item, Option<Hash>>;

/// Each distinct signed receipt that the query selects, with any proof that some copy came with, and
/// with `marks_faults` each fault. Also how many lines were no receipt, or came with other content
/// than their receipt names. With `is_final`, more than a bundle can hold is an error at once.
pub(super) fn read(
    mut input: Input,
    query: &Query,
    marks_faults: bool,
    is_final: bool,
) -> anyhow::Result<(Vec<Line>, usize)> {
    let mut survey =
        query.needs_trees().then(|| selection::survey(&mut input, query)).transpose()?;
    survey.iter().try_for_each(|survey| require_one_tree_each(survey, query))?;
    for root in survey.iter_mut().flat_map(Survey::leave_out_disputed) {
        tell(format_args!(
            "Left out a tree whose finished receipts name different requesters. To bundle it, give only --tree {root}"
        ));
    }
    let surveyed = survey.map(|survey| survey.finish(query));

    let (mut lines, mut places, mut faults) = (Vec::<Line>::new(), HashMap::new(), 0);
    let (mut bytes, mut unselected) = (0, 0);
    input.for_each(
        |_, found| {
            let with_hash = |found: &Found| {
                let item = select(found, query, surveyed.as_ref()).transpose()?;
                let item = item.map_err(|fault| (found.line, fault));
                Some((item.is_err().then(|| found.text_hash()).flatten(), item))
            };
            found.iter().filter_map(with_hash).collect::<Vec<_>>()
        },
        |file, read| {
            for (text_hash, item) in read {
                let Some(item) = report_fault(file, item, &mut faults) else {
                    lines.extend(marks_faults.then_some(Err(text_hash)));
                    continue;
                };
                let place = *places.entry(item.entry.signed_hash).or_insert(lines.len());
                if let Some(Ok(first)) = lines.get_mut(place) {
                    first.proof = first.proof.take().or(item.proof);
                    continue;
                }
                match item.is_selected {
                    true => bytes += item.signed.len(),
                    false => unselected += 1,
                }
                lines.push(Ok(item));
            }
            let is_full =
                bytes > MAX_RECORD_BYTES || lines.len() - unselected > MAX_RECORD_RECEIPTS;
            if is_final && is_full { Err(explain(BundleError::TooLarge)) } else { Ok(()) }
        },
    )?;
    if unselected > 0 {
        drop_unrelated(&mut lines);
    }
    Ok((lines, faults))
}

/// Keeps the receipts that are not selected only where a selected one would mislead without them.
fn drop_unrelated(lines: &mut Vec<Line>) {
    let needed = taking_back(lines.iter().flatten().map(|it| (&*it.signed, it.is_selected)));
    let is_kept = |item: &Item| item.is_selected || needed.contains(&item.entry.receipt_id);
    lines.retain(|line| line.as_ref().map_or(true, is_kept));
    if let added @ 1.. = lines.iter().flatten().filter(|item| !item.is_selected).count() {
        let receipts = count(added, "receipt");
        tell(format_args!(
            "Added {receipts} by which a selected receipt is withdrawn or reversed."
        ));
    }
}

/// The item for a receipt, unless the query passes over it.
fn select(
    found: &Found,
    query: &Query,
    surveyed: Option<&Surveyed>,
) -> Result<Option<Item>, Rejection> {
    let signed = found.signed.as_deref().map_err(Rejection::clone)?;
    let (is_selected, may_take_back) = match surveyed {
        _ if query.selects_all() => (true, false),
        Some(surveyed) if !surveyed.is_in_tree(signed) => (false, surveyed.may_take_back(signed)),
        // A receipt too damaged to be judged may be someone else's, so it is not handed over.
        _ => Glance::try_at(signed, |glance| (glance.meets(query), glance.may_take_back()))?,
    };
    if !(is_selected || may_take_back) {
        return Ok(None);
    }
    let entry = Entry::of(signed)?;
    found.compare_unverified()?;
    let proof = found.proof.as_deref().map(String::from);
    Ok(Some(Item { entry, signed: signed.into(), proof, is_selected }))
}

/// An id that is too short would hand over other people's trees.
fn require_one_tree_each(survey: &Survey, query: &Query) -> anyhow::Result<()> {
    let trees = query.conditions().filter(|(field, _)| *field == Field::Tree);
    trees.flat_map(|(_, ids)| ids).try_for_each(|id| match survey.trees_named(id) {
        0 => Err(advise(
            format_args!("no receipt among the input has the id {id}"),
            "`vitni-verify list` prints receipts' ids.",
        )),
        1 => Ok(()),
        trees => Err(advise(
            format_args!("{trees} trees have an id that begins {id}"),
            "Give more of the id.",
        )),
    })
}

/// Every copy of the leaf, then of its parent, and so on.
pub(super) fn path_from<'a>(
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
                "Give the files of every performer on the path. `vitni-verify list --format json` prints receipts' ids.",
            )
        })?;
        next = Receipt::read_unverified(&copies[0].signed)?.parent.map(|parent| parent.receipt_id);
        path.extend(copies);
    }
    Ok(path)
}

/// How many receipts are named by these as a parent or a child, and are not among them.
pub(super) fn missing_relatives<'a>(items: impl Iterator<Item = &'a Item> + Clone) -> usize {
    let present: HashSet<_> = items.clone().map(|item| item.entry.receipt_id).collect();
    let receipts = items.filter_map(|item| Receipt::read_unverified(&item.signed).ok());
    let named = receipts
        .flat_map(|it| it.ext.children.into_iter().chain(it.parent.map(|it| it.receipt_id)));
    named.filter(|id| !present.contains(id)).collect::<HashSet<_>>().len()
}

pub(super) fn explain(error: BundleError) -> anyhow::Error {
    match error {
        BundleError::TooLarge => advise(
            error,
            "Make several bundles, or select fewer receipts with --from, --to, --where or --tree.",
        ),
        error => error.into(),
    }
}
