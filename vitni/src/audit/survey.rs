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

/// What a [`Survey`] found. It knows signed receipts by their text alone.
#[derive(Debug)]
pub struct Surveyed {
    in_trees: IndexSet<u64, RandomState>,
    taking_back: IndexSet<u64, RandomState>,
}

impl Surveyed {
    /// Whether a signed receipt is in a selected tree, or too damaged to tell.
    pub fn is_in_tree(&self, signed: &str) -> bool {
        self.in_trees.contains(&fingerprint(signed))
    }

    /// What [`Glance::may_take_back`] says of a signed receipt.
    pub fn may_take_back(&self, signed: &str) -> bool {
        self.taking_back.contains(&fingerprint(signed))
    }
}

/// What a survey keeps of one receipt.
#[derive(Debug)]
struct Kin {
    parent: Option<Hash>,
    phase: Option<Phase>,
    /// Whether the receipt says that another performer signed its parent.
    has_foreign_parent: bool,
    may_take_back: bool,
    /// The fingerprint of the performer and method, which a finished receipt shares with its start.
    action: u64,
    /// Whether the query wants the requester at a tree's root, if the receipt names a requester.
    is_wanted_requester: Option<bool>,
}

/// To make a text collide with a receipt, one would have to hold that receipt already.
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
                has_foreign_parent: glance.has_foreign_parent(),
                may_take_back: glance.may_take_back(),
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
            let finishes = self.finishes_of_roots().map(|(_, finish)| finish);
            finishes.filter(move |it| it.is_wanted_requester == Some(is_wanted))
        };
        let [wanted, others]: [BTreeSet<_>; 2] =
            [true, false].map(|is_wanted| naming(is_wanted).filter_map(|it| it.parent).collect());
        let disputed = &wanted & &others;
        for kin in self.kin.values_mut() {
            if kin.parent.is_some_and(|root| disputed.contains(&root)) {
                kin.is_wanted_requester = Some(false);
            }
        }
        disputed
    }

    /// Decides which trees the query selects.
    pub fn finish(self, query: &Query) -> Surveyed {
        let families = self.families();
        let wanted = families.wanted(self.kin.keys(), query.conditions.get(&Field::Tree));
        // By head: whether the query wants the requester that a receipt finishing the root names.
        let mut by_finish = vec![None; self.kin.len()];
        for (place, finish) in self.finishes_of_roots() {
            let head = families.head(place);
            by_finish[head] = by_finish[head].max(finish.is_wanted_requester);
        }
        let wants_nobody = query.allows(Field::RootRequester, None);
        let is_selected = |place: u32| {
            let head = families.head(place);
            let root = Some(&self.kin[head]).filter(|head| head.parent.is_none());
            let is_wanted = by_finish[head].or(root.and_then(|root| root.is_wanted_requester));
            wanted[head] && is_wanted.unwrap_or(wants_nobody)
        };
        let texts = |keep: &dyn Fn(Option<u32>) -> bool| {
            self.texts.iter().filter(|(_, place)| keep(*place)).map(|(text, _)| *text).collect()
        };
        Surveyed {
            in_trees: texts(&|place| place.is_none_or(is_selected)),
            taking_back: texts(&|place| {
                place.is_some_and(|it| self.kin[it as usize].may_take_back)
            }),
        }
    }

    /// Each receipt that finishes a started root or a missing receipt, with its place.
    fn finishes_of_roots(&self) -> impl Iterator<Item = (u32, &Kin)> {
        (0..).zip(self.kin.values()).filter(|(_, kin)| {
            let parent = kin.parent.filter(|_| kin.phase == Some(Phase::Finished));
            let is_its_root = |it: &Kin| {
                (it.parent, it.phase, it.action) == (None, Some(Phase::Started), kin.action)
            };
            !kin.has_foreign_parent
                && parent.is_some_and(|parent| self.kin.get(&parent).is_none_or(is_its_root))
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
