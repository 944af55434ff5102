use alloc::{borrow::Cow, collections::BTreeSet, string::String, vec::Vec};

use super::{Policy, Registry, SignedPayload, verify_batch};
use crate::{
    encoding::{Hash, text::Quoted},
    receipt::Rejection,
    verify::bulk,
};

/// Why a path of receipts was rejected. Hops are counted from the leaf, which is 0.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ChainRejection {
    /// There are no receipts.
    #[error("empty_chain: there are no receipts")]
    Empty,
    /// A receipt fails on its own.
    #[error("receipt_invalid: hop {hop}: {rejection}")]
    ReceiptInvalid {
        /// The hop of the receipt that is at fault.
        hop: usize,
        /// Why that receipt failed.
        rejection: Rejection,
    },
    /// The last receipt names a parent.
    #[error("malformed_chain: hop {hop} is the last, but it names a parent")]
    RootHasParent {
        /// The hop of the receipt that is at fault.
        hop: usize,
    },
    /// A receipt before the last names no parent.
    #[error("malformed_chain: hop {hop} names no parent, but it is not the last")]
    NoParent {
        /// The hop of the receipt that is at fault.
        hop: usize,
    },
    /// A receipt names a parent that is not the next receipt.
    #[error("link_mismatch: hop {hop} names the parent {}, but the next receipt is {found}", Quoted(.expected))]
    LinkMismatch {
        /// The hop of the receipt that is at fault.
        hop: usize,
        /// That receipt's `parent_receipt_hash`.
        expected: String,
        /// The next receipt's id.
        found: Hash,
    },
    /// A receipt's parent was signed by a performer other than the one that the receipt names.
    #[error("parent_identity_mismatch: hop {hop} expects a parent by {}, but it is by {}", Quoted(.expected), Quoted(.found))]
    ParentIdentityMismatch {
        /// The hop of the receipt that is at fault.
        hop: usize,
        /// That receipt's `parent_performer_id`.
        expected: String,
        /// The next receipt's `performer_id`.
        found: String,
    },
    /// A receipt appears twice. Short of a hash collision, an earlier check always fails first.
    #[error("cycle: hop {hop} repeats an earlier receipt")]
    Cycle {
        /// The hop at which the receipt appears for the second time.
        hop: usize,
    },
}

impl ChainRejection {
    /// The protocol's word for this rejection.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Empty => "empty_chain",
            Self::ReceiptInvalid { .. } => "receipt_invalid",
            Self::RootHasParent { .. } | Self::NoParent { .. } => "malformed_chain",
            Self::LinkMismatch { .. } => "link_mismatch",
            Self::ParentIdentityMismatch { .. } => "parent_identity_mismatch",
            Self::Cycle { .. } => "cycle",
        }
    }
}

/// Verifies one path, leaf first and root last, by the bare steps, and returns its receipts' ids.
/// The policy applies to the leaf alone.
///
/// # Errors
///
/// With the first check that fails. Each check runs over the whole path before the next check
/// begins.
pub fn verify_chain<T: AsRef<str> + Sync>(
    receipts: &[T],
    registry: &Registry,
    policy: &Policy,
) -> Result<Vec<Hash>, ChainRejection> {
    let links = |receipts: &[T], policy: &Policy| {
        bulk::in_batches(receipts, |batch| {
            verify_batch(batch, registry, policy)
                .into_iter()
                .map(|verdict| verdict.map(|payload| Link::of(&payload)))
                .collect()
        })
    };
    let path = all_valid(
        receipts,
        |leaf| links(leaf, policy),
        |ancestors| links(ancestors, &Policy::default()),
    )?;
    check_links(&path)?;
    Ok(path.iter().map(|link| link.id).collect())
}

/// What ties a receipt to its parent.
pub(crate) struct Link {
    pub(crate) id: Hash,
    pub(crate) performer_id: String,
    pub(crate) parent_id: Option<Claimed>,
    pub(crate) parent_performer_id: Option<Claimed>,
}

/// What a receipt claims of its parent. `Ok` holds a string. `Err` holds the JSON text of any other
/// value, which matches no parent and is kept only for the message.
pub(crate) type Claimed = Result<String, String>;

impl Link {
    fn of(payload: &SignedPayload) -> Self {
        let [performer_id, parent_id, parent_performer_id] = payload
            .json()
            .get_each(["performer_id", "parent_receipt_hash", "parent_performer_id"])
            .map(|member| {
                let member = member.filter(|member| !member.is_null())?;
                Some(member.as_str().map(Cow::into_owned).ok_or_else(|| member.raw().into()))
            });
        let performer_id = performer_id.and_then(Result::ok).unwrap_or_default();
        Self { id: payload.id(), performer_id, parent_id, parent_performer_id }
    }
}

/// Verifies each receipt of a path, some thousands at a time, and stops at the first receipt that
/// fails.
pub(crate) fn all_valid<T, V>(
    receipts: &[T],
    verify_leaf: impl FnOnce(&[T]) -> Vec<Result<V, Rejection>>,
    verify_ancestors: impl Fn(&[T]) -> Vec<Result<V, Rejection>>,
) -> Result<Vec<V>, ChainRejection> {
    const STRETCH: usize = 8192;
    let (leaf, ancestors) = receipts.split_at(receipts.len().min(1));
    let verdicts =
        verify_leaf(leaf).into_iter().chain(ancestors.chunks(STRETCH).flat_map(verify_ancestors));
    let at_hop = |(hop, verdict): (usize, Result<V, Rejection>)| {
        verdict.map_err(|rejection| ChainRejection::ReceiptInvalid { hop, rejection })
    };
    verdicts.enumerate().map(at_hop).collect()
}

/// Checks that receipts which are each valid form one path from leaf to root.
pub(crate) fn check_links(path: &[Link]) -> Result<(), ChainRejection> {
    let (root, descendants) = path.split_last().ok_or(ChainRejection::Empty)?;
    if let Some(hop) = descendants.iter().position(|link| link.parent_id.is_none()) {
        return Err(ChainRejection::NoParent { hop });
    }
    if root.parent_id.is_some() {
        return Err(ChainRejection::RootHasParent { hop: descendants.len() });
    }
    let pairs = || path.iter().zip(&path[1..]).enumerate();
    for (hop, (child, parent)) in pairs() {
        if let Some(expected) = unmet(&child.parent_id, |id| id.parse() == Ok(parent.id)) {
            return Err(ChainRejection::LinkMismatch { hop, expected, found: parent.id });
        }
    }
    for (hop, (child, parent)) in pairs() {
        if let Some(expected) = unmet(&child.parent_performer_id, |id| id == parent.performer_id) {
            return Err(ChainRejection::ParentIdentityMismatch {
                hop,
                expected,
                found: parent.performer_id.clone(),
            });
        }
    }
    let mut seen = BTreeSet::new();
    path.iter()
        .position(|link| !seen.insert(link.id))
        .map_or(Ok(()), |hop| Err(ChainRejection::Cycle { hop }))
}

/// The text of a claim that does not hold. An absent claim always holds.
fn unmet(claim: &Option<Claimed>, holds: impl Fn(&str) -> bool) -> Option<String> {
    match claim.as_ref()? {
        Ok(text) if holds(text) => None,
        Ok(text) | Err(text) => Some(text.clone()),
    }
}
