//! [c2sp.org/tlog-policy](https://c2sp.org/tlog-policy): a trust file that says which keys are
//! logs, which are witnesses, and which sets of witnesses are enough.

use alloc::{collections::BTreeMap, vec::Vec};

use super::{
    LogError,
    signers::{Declared, Gathering},
    syntax,
};
use crate::encoding::{Timestamp, sort};

/// Which sets of witnesses are enough.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Quorum {
    /// Each group comes after its members, and the last party is the quorum itself.
    parties: Vec<Party>,
}

#[derive(Clone, Debug, PartialEq)]
enum Party {
    /// A witness, with its place among the file's signers if its key is of a usable type.
    Witness(Option<usize>),
    Group {
        threshold: usize,
        members: Vec<usize>,
    },
}

impl Quorum {
    /// The time by which enough witnesses had signed, given when each signer did.
    pub(super) fn met_at(
        &self,
        signed_at: impl Fn(usize) -> Option<Timestamp>,
    ) -> Option<Timestamp> {
        let mut times: Vec<Option<Timestamp>> = Vec::with_capacity(self.parties.len());
        for party in &self.parties {
            times.push(match party {
                Party::Witness(signer) => signer.and_then(&signed_at),
                Party::Group { threshold, members } => {
                    let mut signed: Vec<_> = members.iter().filter_map(|it| times[*it]).collect();
                    sort::unstable(&mut signed, Ord::cmp);
                    signed.get(threshold - 1).copied()
                }
            });
        }
        times.pop().flatten()
    }
}

/// Whether a line begins with one of a policy's keywords, which no vkey does.
pub(super) fn is_policy_line(line: &str) -> bool {
    matches!(words(line).next(), Some("log" | "witness" | "group" | "quorum"))
}

/// A line's words, up to any comment at its end.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', '\t']).filter(|word| !word.is_empty()).take_while(|it| !it.starts_with('#'))
}

/// Reads a policy's keys into `keys`, and returns its quorum unless that is `none`.
pub(super) fn read(
    lines: &[(usize, &str)],
    keys: &mut Gathering,
) -> Result<Option<Quorum>, LogError> {
    let mut policy = Reading::default();
    for &(line, text) in lines {
        let read = policy.add(line, &words(text).collect::<Vec<_>>(), keys);
        read.map_err(|problem| LogError::TrustLine { line, problem })?;
    }
    let quorum = policy.quorum.ok_or(LogError::Malformed(
        "the policy has no quorum line; `quorum none` demands no witness",
    ))?;
    Ok(quorum.map(|last| {
        policy.parties.truncate(last + 1);
        Quorum { parties: policy.parties }
    }))
}

#[derive(Default)]
struct Reading<'a> {
    parties: Vec<Party>,
    /// Each name's place in `parties`, and whether a group has listed the name yet.
    names: BTreeMap<&'a str, (usize, bool)>,
    /// Set by the quorum line, to the party that the line names.
    quorum: Option<Option<usize>>,
}

const UNDEFINED: &str = "it uses a name that no earlier line defines";

impl<'a> Reading<'a> {
    fn add(
        &mut self,
        line: usize,
        words: &[&'a str],
        keys: &mut Gathering,
    ) -> Result<(), &'static str> {
        match *words {
            ["log", vkey] | ["log", vkey, _] => keys.add(line, Declared::Log, vkey).map(drop),
            ["witness", name, vkey] | ["witness", name, vkey, _] => {
                self.define(name, Party::Witness(keys.add(line, Declared::Witness, vkey)?))
            }
            ["group", name, threshold, ref members @ ..] => {
                let group = self.group(threshold, members)?;
                self.define(name, group)
            }
            ["quorum", _] if self.quorum.is_some() => Err("a policy has only one quorum line"),
            ["quorum", name] => {
                let party = (name != "none").then(|| self.names.get(name).ok_or(UNDEFINED));
                self.quorum = Some(party.transpose()?.map(|(party, _)| *party));
                Ok(())
            }
            _ => Err(
                "a policy's lines are `log VKEY`, `witness NAME VKEY`, `group NAME COUNT NAME...` and `quorum NAME`",
            ),
        }
    }

    fn define(&mut self, name: &'a str, party: Party) -> Result<(), &'static str> {
        if name == "none" || self.names.insert(name, (self.parties.len(), false)).is_some() {
            return Err("its name is taken already");
        }
        self.parties.push(party);
        Ok(())
    }

    fn group(&mut self, threshold: &str, names: &[&str]) -> Result<Party, &'static str> {
        let threshold = match threshold {
            "any" => Some(1),
            "all" => Some(names.len()),
            number => syntax::decimal(number).and_then(|number| number.try_into().ok()),
        };
        let threshold = (threshold.filter(|count| (1..=names.len()).contains(count)))
            .ok_or("a group needs `any`, `all` or a count from 1 to the number of its members")?;
        let member = |name: &&str| match self.names.get_mut(*name).ok_or(UNDEFINED)? {
            (_, true) => Err("a name may be listed as a group's member only once"),
            (party, is_listed) => {
                *is_listed = true;
                Ok(*party)
            }
        };
        Ok(Party::Group { threshold, members: names.iter().map(member).collect::<Result<_, _>>()? })
    }
}
