use alloc::{collections::BTreeMap, string::String, vec::Vec};

use super::read::Member;
use crate::{
    encoding::{
        Hash,
        json::{self, Canonical, Members, Node, Raw, Sparse, Writer, if_some},
        words::words,
    },
    receipt::Rejection,
};

const CHILDREN: &str = "dev.vitni/children";
const CORRECTS: &str = "dev.vitni/corrects";
const EXACT: &str = "dev.vitni/exact";
const PHASE: &str = "dev.vitni/phase";

/// The most children that one receipt lists.
pub const MAX_CHILDREN: usize = 10_000;

/// A receipt's extensions.
///
/// The typed ones are this implementation's own, under `dev.vitni/…` names. Others ignore them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ext {
    /// `dev.vitni/exact`: the [exact](crate::content::ContentHash::exact) hash of the inputs.
    pub exact_inputs: Option<Hash>,
    /// `dev.vitni/exact`: the same for the outputs.
    pub exact_outputs: Option<Hash>,
    /// `dev.vitni/phase`: set when an action that delegates has two receipts.
    pub phase: Option<Phase>,
    /// `dev.vitni/children`: the receipts that came back from delegated calls.
    pub children: Vec<Hash>,
    /// `dev.vitni/corrects`: an earlier receipt of the same performer that this one withdraws.
    pub corrects: Option<Hash>,
    /// Every other extension, by name, as canonical JSON text.
    pub other: BTreeMap<String, String>,
}

words! {
    /// Which of a delegating action's two receipts this is.
    pub enum Phase {
        /// Signed before delegating, so that the delegated calls have a parent to name.
        Started = "started",
        /// Signed at the end, with the outcome. Its parent is the started receipt.
        Finished = "finished",
    }
}

impl Ext {
    pub(crate) const TYPED_NAMES: [&'static str; 4] = [CHILDREN, CORRECTS, EXACT, PHASE];

    pub(super) fn read(ext: Node) -> Result<Self, Rejection> {
        let mut read = Self::default();
        for (name, value) in ext.members() {
            match &*name {
                CHILDREN => {
                    let children = Member::new(CHILDREN, Some(value)).array()?;
                    read.children = children
                        .map(|id| Member::new(CHILDREN, Some(id)).parsed())
                        .collect::<Result<_, _>>()?;
                }
                CORRECTS => read.corrects = Some(Member::new(CORRECTS, Some(value)).parsed()?),
                EXACT => {
                    let pins =
                        Member::new(EXACT, Some(value)).object()?.get_each(["inputs", "outputs"]);
                    let [inputs, outputs] =
                        pins.map(|pin| Member::new(EXACT, pin).optional(Member::parsed));
                    (read.exact_inputs, read.exact_outputs) = (inputs?, outputs?);
                }
                PHASE => {
                    read.phase =
                        Some(Member::new(PHASE, Some(value)).word(Phase::from_word, Phase::ALL)?)
                }
                _ => drop(read.other.insert(name.into_owned(), value.raw().into())),
            }
        }
        Ok(read)
    }
}

impl Canonical for Ext {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        let (inputs, outputs) = (if_some(&self.exact_inputs), if_some(&self.exact_outputs));
        let pins = Sparse(&[("inputs", inputs), ("outputs", outputs)]);
        let typed: [(_, _, &dyn Canonical); 4] = [
            (!self.children.is_empty(), CHILDREN, &self.children),
            (self.corrects.is_some(), CORRECTS, &self.corrects),
            (inputs.or(outputs).is_some(), EXACT, &pins),
            (self.phase.is_some(), PHASE, &self.phase),
        ];
        let other: Vec<_> =
            self.other.iter().map(|(name, text)| (name.as_str(), Raw(text))).collect();
        let mut members = Members::of(&other);
        members.0.extend(typed.iter().filter(|member| member.0).map(|member| (member.1, member.2)));
        members.write(writer)
    }
}
