//! Applies a query's selection to the receipts of an audit.

use alloc::{vec, vec::Vec};

use super::{Audit, Field, Query, families::Families, names::Name, trees::Trees};

/// How one row stands to the selection.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scope {
    pub(super) is_selected: bool,
    /// Whether the row's family holds a selected receipt, so that a relative that it lacks matters.
    pub(super) is_near_selection: bool,
    /// Who asked for the call at the root of the row's family, if a valid receipt says so.
    pub(super) root_requester: Option<Name>,
}

/// The scope of each row.
pub(super) fn select(
    audit: &Audit,
    trees: &Trees,
    query: &Query,
    is_wanted: &dyn Fn(u32) -> bool,
) -> Vec<Scope> {
    let count = audit.rows.len();
    // A rejected receipt's parent is still the one that its children's ids vouch for.
    let parent = |row| Some(audit.resolve(audit.row(row).facts.as_ref()?.parent?));
    let families = Families::new(count, &parent);
    let wanted = families.wanted(audit.rows.keys(), query.conditions.get(&Field::Tree));
    let finishes = trees.finishes.iter().map(|&row| (row, trees.parent(row)));
    let root_requester = families.root_requesters(finishes, |row| audit.valid(row)?.requester);

    let mut has_selected = vec![false; count];
    let scope_of = |row| {
        let (stored, head) = (audit.row(row), families.head(row));
        let root_requester = root_requester(row);
        let is_selected = !stored.is_context
            && wanted[head]
            && query.allows(Field::RootRequester, root_requester.map(|name| audit.names.get(name)))
            && stored.facts.as_ref().is_none_or(|facts| query.admits(&(audit, row, facts)))
            && is_wanted(row);
        has_selected[head] |= is_selected && stored.facts.is_some();
        Scope { is_selected, is_near_selection: false, root_requester }
    };
    let mut scopes: Vec<_> = audit.all_rows().map(scope_of).collect();
    for (row, scope) in (0..).zip(&mut scopes) {
        scope.is_near_selection = has_selected[families.head(row)];
    }
    scopes
}
