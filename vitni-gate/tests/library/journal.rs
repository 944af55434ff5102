//! A journal in memory, which `srv`, `other` and `lead` sign.

use vitni::Action;
use vitni_gate::rules::NextReceipt;

use super::*;

pub(crate) fn signer(id: &str, kid: &str) -> Performer {
    let secret = Hash::of([id, kid].concat());
    Performer::new(id, kid, SigningKey::from_secret(Algorithm::EdDsa, secret.digest()).unwrap())
}

pub(crate) fn ended(code: i32) -> RunOutcome {
    RunOutcome::new(Ending::Code(code), Hash::of(""), Hash::of(""))
}

/// The same receipt, with a signature that does not verify.
pub(crate) fn spoiled(line: &str) -> String {
    let (rest, signature) = line.rsplit_once('.').unwrap();
    format!("{rest}.{}{}", if signature.starts_with('A') { 'B' } else { 'A' }, &signature[1..])
}

/// The same receipt, beside content that it is not for.
pub(crate) fn wrapped(line: &str) -> String {
    format!(r#"{{"dev.vitni/receipt":"{line}"}}"#)
}

#[derive(Clone, Default)]
pub(crate) struct Journal {
    pub(crate) lines: Vec<String>,
    pub(crate) documents: Vec<String>,
}

impl ContentStore for Journal {
    fn get(&self, hash: &Hash) -> Result<Option<Vec<u8>>, Box<dyn Error + Send + Sync>> {
        let kept = self.documents.iter().find(|text| Hash::of(text) == *hash);
        Ok(kept.map(|text| text.clone().into()))
    }
}

impl Journal {
    /// Runs by `srv`.
    pub(crate) fn of(runs: &[Run]) -> Self {
        runs.iter().fold(Self::default(), Self::run)
    }

    pub(crate) fn run(self, &(check, version, passed): &Run) -> Self {
        self.run_by("srv", &manifest(&checks()[check], version), &ended((!passed).into()))
    }

    pub(crate) fn run_by(self, id: &str, manifest: &Manifest, outcome: &RunOutcome) -> Self {
        self.sign(&signer(id, "k1"), |history| history.run(id, manifest, outcome).unwrap())
    }

    /// Adds what a signer with no keyring drafts.
    pub(crate) fn sign(
        mut self,
        signer: &Performer,
        draft: impl FnOnce(&History) -> NextReceipt,
    ) -> Self {
        let next = draft(&self.found(|found| History::of_signer(found, signer)));
        self.lines.push(signer.sign(next.action).unwrap().into());
        self.documents.extend(next.documents);
        self
    }

    /// Adds a correction of the receipt at this index.
    pub(crate) fn correct(mut self, id: &str, index: usize) -> Self {
        let wrong = Receipt::read_unverified(&self.lines[index]).unwrap().id;
        let correction = Action::local("oops", "", "").unwrap().corrects(wrong);
        self.lines.push(signer(id, "k1").sign(correction).unwrap().into());
        self
    }

    pub(crate) fn edit(mut self, edit: impl FnOnce(&mut Vec<String>)) -> Self {
        edit(&mut self.lines);
        self
    }

    /// Both journals, as after merging two branches.
    pub(crate) fn join(mut self, other: Self) -> Self {
        self.lines.extend(other.lines);
        self.documents.extend(other.documents);
        self
    }

    pub(crate) fn found<T>(&self, read: impl FnOnce(&[Found]) -> T) -> T {
        input::with_receipts(&input::records(self.lines.join("\n").as_bytes()), read)
    }

    /// Asks a gate that has the documents, and trusts each signer's key `k1`.
    pub(crate) fn ask<T>(&self, ask: impl FnOnce(Gate) -> T) -> T {
        let mut keyring = Keyring::new();
        ["srv", "other", "lead"]
            .iter()
            .for_each(|id| _ = keyring.trust(&signer(id, "k1")).unwrap());
        self.found(|found| {
            let history = History::verify(found, &Verifier::new(keyring), &Expect::any());
            ask(Gate::new(&history).documents_with(found).documents_in(self))
        })
    }

    /// Asserts a check's state by its runs alone, and some words of the notes on it.
    #[track_caller]
    pub(crate) fn expect_of(self, manifest: &Manifest, state: CheckState, note: &str) -> Self {
        let report = self.ask(|gate| gate.judge_runs(manifest));
        let notes = report.details.concat();
        let is_noted = notes.contains(note) && notes.is_empty() == note.is_empty();
        assert!(report.state == state && is_noted, "{report:#?}");
        self
    }

    /// Asserts that of the check `unit`, on the first version of its input.
    #[track_caller]
    pub(crate) fn expect(self, state: CheckState, note: &str) -> Self {
        self.expect_of(&manifest(&checks()[0], 0), state, note)
    }
}
