//! Finds the trees that a query selects **before** anything is verified.

use alloc::{collections::BTreeSet, vec, vec::Vec};
use core::hash::BuildHasher;
use foldhash::{fast::RandomState, quality::FixedState};
use indexmap::{IndexMap, IndexSet};

use super::{Field, Glance, Query, families::Families, query::Claims};
use crate::{encoding::Hash, receipt::Phase};

/// A first pass over the input, for a query that [needs trees](Query::needs_trees). A second pass
/// can then pick out the receipts of the selected trees without even decoding the others.
#[derive(Debug, Default)]
pub struct Survey {
    kin: IndexMap<Hash, Kin, RandomState>,
    /// The fingerprint of each signed receipt, and its place in `kin` if it could be read.
    texts: Vec<(u64, Option<u32>)>,
}

/// What a survey keeps of one receipt.
#[derive(Debug)]
struct Kin {
    parent: Option<Hash>,
    phase: Option<Phase>,
    /// The fingerprint of the performer and method, which a finished receipt shares with its start.
    action: u64,
    /// Whether the query wants the requester at a tree's root, if the receipt names a requester.
    is_wanted_requester: Option<bool>,
}

/// A collision would only make the second pass look at one receipt too many.
fn fingerprint(value: impl core::hash::Hash) -> u64 {
    FixedState::default().hash_one(value)
}

impl Survey {
    /// Surveys some signed receipts. Several threads can each do so, and [join](Self::append) the
    /// results.
    pub fn of<'a>(receipts: impl Iterator<Item = &'a str>, query: &Query) -> Self {
        let kin_of = |glance: &Glance| {
            let requester = glance.text(Field::Requester);
            let kin = Kin {
                parent: glance.parent(),
                phase: glance.phase,
                action: fingerprint([Field::Performer, Field::Method].map(|it| glance.text(it))),
                is_wanted_requester: requester
                    .map(|_| query.allows(Field::RootRequester, requester)),
            };
            (glance.id(), kin)
        };
        let mut survey = Self::default();
        for signed in receipts {
            let read = Glance::at(signed, kin_of);
            let place = read.map(|(id, kin)| survey.kin.insert_full(id, kin).0 as u32);
            survey.texts.push((fingerprint(signed), place));
        }
        survey
    }

    /// Adds the survey of more receipts.
    pub fn append(&mut self, more: Self) {
        let kin = more.kin.into_iter();
        let places: Vec<_> = kin.map(|(id, kin)| self.kin.insert_full(id, kin).0 as u32).collect();
        let moved = |(text, place): (u64, Option<u32>)| (text, place.map(|it| places[it as usize]));
        self.texts.extend(more.texts.into_iter().map(moved));
    }

    /// How many trees have a receipt whose id begins with `prefix`.
    pub fn trees_named(&self, prefix: &str) -> usize {
        self.families().named(self.kin.keys(), prefix).collect::<BTreeSet<_>>().len()
    }

    /// Deselects each tree whose root is finished for a wanted requester and also for another, since
    /// only verifying could show whose tree it is. Returns the ids of those roots.
    pub fn leave_out_disputed(&mut self) -> BTreeSet<Hash> {
        let naming = |is_wanted| {
            let kin = &self.kin;
            self.finishes_of_roots()
                .filter(move |&(_, it)| kin[it].is_wanted_requester == Some(is_wanted))
        };
        let for_others: BTreeSet<_> = naming(false).map(|(root, _)| root).collect();
        let finishes: Vec<_> = naming(true).filter(|(root, _)| for_others.contains(root)).collect();
        let mut disputed = BTreeSet::new();
        for (root, finish) in finishes {
            self.kin[finish].is_wanted_requester = Some(false);
            disputed.insert(self.kin.keys()[root]);
        }
        disputed
    }

    /// A test of whether a signed receipt is in a selected tree, or too damaged to tell.
    pub fn finish(self, query: &Query) -> impl Fn(&str) -> bool + use<> {
        let families = self.families();
        let wanted = families.wanted(self.kin.keys(), query.conditions.get(&Field::Tree));
        // By root: whether the query wants the requester that a receipt finishing the root names.
        let mut by_finish = vec![None; self.kin.len()];
        for (root, finish) in self.finishes_of_roots() {
            by_finish[root] = by_finish[root].max(self.kin[finish].is_wanted_requester);
        }
        let wants_nobody = query.allows(Field::RootRequester, None);
        let is_selected = |place: u32| {
            let head = families.head(place);
            let root = Some(&self.kin[head]).filter(|head| head.parent.is_none());
            let by_root = root.and_then(|root| by_finish[head].or(root.is_wanted_requester));
            wanted[head] && by_root.unwrap_or(wants_nobody)
        };
        let texts = self.texts.iter().filter(|(_, place)| place.is_none_or(is_selected));
        let texts: IndexSet<_, RandomState> = texts.map(|(text, _)| *text).collect();
        move |signed| texts.contains(&fingerprint(signed))
    }

    /// The places of each started root and of each receipt that finishes it.
    fn finishes_of_roots(&self) -> impl Iterator<Item = (usize, usize)> {
        self.kin.values().enumerate().filter_map(|(place, kin)| {
            let parent = kin.parent.filter(|_| kin.phase == Some(Phase::Finished))?;
            let (root, _, started) = self.kin.get_full(&parent)?;
            let is_its_root = (started.parent, started.phase, started.action)
                == (None, Some(Phase::Started), kin.action);
            is_its_root.then_some((root, place))
        })
    }

    fn families(&self) -> Families {
        let parent = |place: u32| {
            let id = self.kin[place as usize].parent?;
            Some(self.kin.get_index_of(&id).map(|place| place as u32).ok_or(id))
        };
        Families::new(self.kin.len(), &parent)
    }
}
