//! Finds the trees that a query selects **before** anything is verified.

use alloc::{collections::BTreeSet, vec::Vec};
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
        let families = self.families();
        let (mut wanted, mut others) = (BTreeSet::new(), BTreeSet::new());
        for (place, started) in self.finishes() {
            let finish = &self.kin[place as usize];
            if started.is_none_or(|started| started as usize == families.top(place))
                && let Some(is_wanted) = finish.is_wanted_requester
            {
                if is_wanted { &mut wanted } else { &mut others }.extend(finish.parent);
            }
        }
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
        // Any finish may be the one that verifies, so those for a wanted requester come first.
        let requester = |place: u32| self.kin[place as usize].is_wanted_requester;
        let likely = self.finishes().filter(|(place, _)| requester(*place) == Some(true));
        let is_wanted = families.root_requesters(likely.chain(self.finishes()), requester);
        let wants_nobody = query.allows(Field::RootRequester, None);
        let is_selected =
            |place: u32| wanted[families.head(place)] && is_wanted(place).unwrap_or(wants_nobody);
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

    /// The place of each receipt that finishes a started action, and that of the action unless it is
    /// missing.
    fn finishes(&self) -> impl Iterator<Item = (u32, Option<u32>)> {
        (0..).zip(self.kin.values()).filter_map(|(place, kin)| {
            let is_own = kin.phase == Some(Phase::Finished) && !kin.has_foreign_parent;
            let Some((started, _, its)) = self.kin.get_full(&kin.parent.filter(|_| is_own)?) else {
                return Some((place, None));
            };
            let is_its_start = (its.phase, its.action) == (Some(Phase::Started), kin.action);
            is_its_start.then_some((place, Some(started as u32)))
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
