//! Links receipts into trees. Nothing here recurses, so depth is no limit.

use alloc::{collections::BTreeMap, vec, vec::Vec};

use super::{Audit, rows::Facts};
use crate::{
    receipt::{Phase, Reason},
    verify::bulk,
};

/// How a receipt that verifies stands to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    Root,
    Child(u32),
    /// The parent is not among the input.
    Orphan,
    /// The parent is not among the input, which is only a share. The receipt stands as a root.
    Detached,
    /// The parent is by another performer than the child says.
    Disowned(u32),
    /// The receipt does not verify, or its parent does not.
    Broken,
}

impl Link {
    pub(super) fn fault(self) -> Option<Reason> {
        match self {
            Self::Orphan => Some(Reason::MissingParent),
            Self::Disowned(_) => Some(Reason::ParentIdentityMismatch),
            Self::Root | Self::Child(_) | Self::Detached | Self::Broken => None,
        }
    }
}

/// A rooted receipt's place in the depth-first order of all trees.
#[derive(Clone, Copy, Debug)]
pub(super) struct Visit {
    pub(super) row: u32,
    pub(super) depth: u32,
    /// The position of its tree's root.
    pub(super) root: u32,
    /// The position after its last descendant.
    pub(super) end: u32,
}

/// The receipts that are *rooted*: they verify, and so does their whole path to a root.
#[derive(Debug)]
pub(super) struct Trees {
    /// By row.
    pub(super) links: Vec<Link>,
    /// By row: its position in `visits`, if it is rooted.
    pub(super) positions: Vec<Option<u32>>,
    /// Trees, and the children of each receipt, are in order of time.
    pub(super) visits: Vec<Visit>,
    /// The rooted rows in order of time.
    pub(super) timeline: Vec<u32>,
    /// The rows that finish a started action, in order of time. They need not be rooted.
    pub(super) finishes: Vec<u32>,
}

impl Trees {
    pub(super) fn new(audit: &Audit, is_share: bool) -> Self {
        let rows: Vec<_> = audit.all_rows().collect();
        let links = bulk::in_batches(&rows, |rows| {
            rows.iter().map(|&row| link(audit, row, is_share)).collect()
        });

        // Ties go by id, so that the order of the input makes no difference. An id's first bytes
        // nearly always decide, and save looking it up.
        let key = |row| {
            Some((audit.valid(row)?.ts, u32::from_be_bytes(*audit.id(row).digest().first_chunk()?)))
        };
        let mut by_time: Vec<_> =
            rows.into_iter().filter_map(|row| Some((key(row)?, row))).collect();
        crate::encoding::sort::unstable(&mut by_time, |a, b| {
            a.0.cmp(&b.0).then_with(|| audit.id(a.1).cmp(&audit.id(b.1)))
        });
        let mut timeline: Vec<_> = by_time.iter().map(|(_, row)| *row).collect();
        drop(by_time);

        let (visits, finishes) = (walk(&links, &timeline), finishes(audit, &links, &timeline));
        let mut positions = vec![None; links.len()];
        for (position, visit) in (0..).zip(&visits) {
            positions[visit.row as usize] = Some(position);
        }
        timeline.retain(|&row| positions[row as usize].is_some());
        Self { links, positions, visits, timeline, finishes }
    }

    /// The positions from `start` up to `end` that are not beneath another of them.
    pub(super) fn siblings(&self, start: u32, end: u32) -> impl Iterator<Item = u32> {
        let within = move |position: u32| (position < end).then_some(position);
        core::iter::successors(within(start), move |&position| {
            within(self.visits[position as usize].end)
        })
    }

    pub(super) fn visit(&self, row: u32) -> Option<Visit> {
        self.positions[row as usize].map(|position| self.visits[position as usize])
    }

    /// The row at the root of a rooted row's tree.
    pub(super) fn root(&self, row: u32) -> Option<u32> {
        self.visit(row).map(|visit| self.visits[visit.root as usize].row)
    }

    /// The row of a receipt's parent, if both verify and the link between them holds.
    pub(super) fn parent(&self, row: u32) -> Option<u32> {
        if let Link::Child(parent) = self.links[row as usize] { Some(parent) } else { None }
    }

    /// Whether both rows are rooted, and `row` is beneath `ancestor`.
    pub(super) fn is_beneath(&self, row: u32, ancestor: u32) -> bool {
        let positions = self.positions[row as usize].zip(self.positions[ancestor as usize]);
        positions.is_some_and(|(position, top)| {
            top < position && position < self.visits[top as usize].end
        })
    }
}

fn link(audit: &Audit, row: u32, is_share: bool) -> Link {
    let Some(child) = audit.valid(row) else { return Link::Broken };
    let Some(parent) = child.parent else { return Link::Root };
    let Ok(parent_row) = audit.resolve(parent) else {
        return if is_share { Link::Detached } else { Link::Orphan };
    };
    match (audit.valid(parent_row), child.parent_performer) {
        (None, _) => Link::Broken,
        (Some(parent), Some(claimed)) if claimed != parent.performer => Link::Disowned(parent_row),
        (Some(_), _) => Link::Child(parent_row),
    }
}

/// Only a started action's own performer can finish it, and only with the same method. If the
/// started receipt is missing, the first receipt to finish it shows what those were.
fn finishes(audit: &Audit, links: &[Link], timeline: &[u32]) -> Vec<u32> {
    let mut missing = BTreeMap::new();
    let mut started_action = |row: u32, facts: &Facts| match links[row as usize] {
        Link::Child(parent) => {
            audit.valid(parent).filter(|it| it.phase == Some(Phase::Started)).map(Facts::action)
        }
        Link::Orphan | Link::Detached
            if facts.parent_performer.is_none_or(|it| it == facts.performer) =>
        {
            Some(*missing.entry(audit.id_of(facts.parent?)).or_insert(facts.action()))
        }
        _ => None,
    };
    let is_finish = |&row: &u32| {
        let finished = audit.valid(row).filter(|facts| facts.phase == Some(Phase::Finished));
        finished.is_some_and(|facts| started_action(row, facts) == Some(facts.action()))
    };
    timeline.iter().copied().filter(is_finish).collect()
}

fn walk(links: &[Link], timeline: &[u32]) -> Vec<Visit> {
    // Each row's children as a linked list, earliest first. The last slot lists the roots.
    let mut first_child = vec![None; links.len() + 1];
    let mut next_sibling = vec![None; links.len()];
    for &row in timeline.iter().rev() {
        let parent = match links[row as usize] {
            Link::Root | Link::Detached => links.len(),
            Link::Child(parent) => parent as usize,
            _ => continue,
        };
        next_sibling[row as usize] = first_child[parent].replace(row);
    }

    let mut visits: Vec<Visit> = Vec::with_capacity(timeline.len());
    let mut ancestors: Vec<u32> = Vec::new();
    let mut next = first_child[links.len()];
    loop {
        let position = visits.len() as u32;
        if let Some(row) = next {
            let root = ancestors.first().copied().unwrap_or(position);
            visits.push(Visit { row, depth: ancestors.len() as u32, root, end: 0 });
            ancestors.push(position);
            next = first_child[row as usize];
        } else if let Some(finished) = ancestors.pop() {
            let visit = &mut visits[finished as usize];
            visit.end = position;
            next = next_sibling[visit.row as usize];
        } else {
            return visits;
        }
    }
}
