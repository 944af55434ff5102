//! Verifying through the Rust library, on receipts and keyrings that are not the usual ones.

use serde_json::{Map, Value, json};
use vitni::{Expect, Performer, Verifier, keys::Algorithm};
use vitni_bench::{
    Target, content, heading,
    peers::{PlainStack, bare_signature},
    race_on_thread, receipts, row,
};

fn main() {
    heading("Library, unusual input, one thread, time per receipt");
    for algorithm in [Algorithm::EdDsa, Algorithm::Es256] {
        let regular = Target::Faster(if algorithm == Algorithm::EdDsa { 2.0 } else { 4.0 });
        let few = Keys::new(algorithm, 5);
        let usual = few.signed(4000);
        // The keys are then in regular use.
        (0..10).for_each(|_| _ = few.verifier.verify_all(&usual, &Expect::any()));

        let damaged = |damage: fn(&str) -> String| -> Vec<_> {
            let pairs = usual.chunks(2);
            pairs.flat_map(|pair| [pair[0].clone(), damage(&pair[1])]).collect()
        };
        few.compare("half with a wrong signature", &damaged(wrong_signature), 2, regular);
        few.compare("half cut short", &damaged(|signed| signed[..400].into()), 2, regular);

        // The targets are for receipts of the usual size, where hashing is a small part.
        for (shape, element) in content::SHAPES {
            let ext = content::result(element, 50_000);
            few.compare(&format!("50 kB of {shape} in `ext`"), &few.with(&ext), 1, Target::None);
        }
        let wide: Map<_, _> = (0..20_000).map(|name| (format!("ключ{name}"), json!(1))).collect();
        few.compare("20,000 members in `ext`", &few.with(&wide.into()), 1, Target::None);

        let (many, receipts) = Keys::taking_turns(algorithm, 200);
        let target = if algorithm == Algorithm::EdDsa { Target::Faster(2.2) } else { regular };
        many.compare("200 keys taking turns", &receipts, 1, target);
        let (many, receipts) = Keys::taking_turns(algorithm, 2000);
        match algorithm {
            Algorithm::EdDsa => {
                many.compare("2,000 keys taking turns", &receipts, 1, Target::Faster(1.0));
            }
            Algorithm::Es256 => many.compare_with_bare("2,000 keys taking turns", &receipts),
        }
        let many = Keys::new(algorithm, 100_000);
        many.compare_once("100,000 keys, a tenth used once", &many.signed(10_000));
    }
}

struct Keys {
    performers: Vec<Performer>,
    verifier: Verifier,
    plain: PlainStack,
}

impl Keys {
    fn new(algorithm: Algorithm, count: usize) -> Self {
        let (performers, keyring) = receipts::performers(algorithm, count);
        Self { plain: PlainStack::new(&performers), verifier: Verifier::new(keyring), performers }
    }

    /// Keys that have checked 120,000 receipts between them, and receipts that they sign in turn.
    fn taking_turns(algorithm: Algorithm, count: usize) -> (Self, Vec<String>) {
        let keys = Self::new(algorithm, count);
        let receipts = keys.signed(4000);
        (0..30).for_each(|_| _ = keys.verifier.verify_all(&receipts, &Expect::any()));
        (keys, receipts)
    }

    fn compare_with_bare(&self, work: &str, receipts: &[String]) {
        let expect = Expect::any();
        let mut verify_each =
            || assert!(receipts.iter().all(|it| self.verifier.verify(it, &expect).is_ok()));
        let ours = race_on_thread(3, [&mut verify_each])[0] / receipts.len() as u32;
        let work = format!("{}: {work}", self.performers[0].public_key().algorithm());
        let bare = bare_signature(&self.performers, receipts);
        row(&work, ours, "bare signature", bare, Target::Within(1.15));
    }

    fn signed(&self, count: usize) -> Vec<String> {
        receipts::signed(&self.performers, count).into_iter().map(String::from).collect()
    }

    fn with(&self, ext: &Value) -> Vec<String> {
        let sign = |(index, performer): (usize, &Performer)| {
            let action = receipts::action(index).ext("com.example/data", ext).unwrap();
            performer.sign(action).unwrap().into()
        };
        self.performers.iter().cycle().take(20).enumerate().map(sign).collect()
    }

    /// One receipt in `one_in` must be valid.
    fn compare(&self, work: &str, receipts: &[String], one_in: usize, target: Target) {
        self.race(work, receipts, receipts.len() / one_in, 3, target);
    }

    fn compare_once(&self, work: &str, receipts: &[String]) {
        self.race(work, receipts, receipts.len(), 1, Target::Faster(1.0));
    }

    fn race(&self, work: &str, receipts: &[String], valid: usize, rounds: usize, target: Target) {
        let expect = Expect::any();
        let count = |is_valid: &dyn Fn(&str) -> bool| {
            assert_eq!(receipts.iter().filter(|signed| is_valid(signed)).count(), valid);
        };
        let [ours, peer] = race_on_thread(
            rounds,
            [&mut || count(&|signed| self.verifier.verify(signed, &expect).is_ok()), &mut || {
                count(&|signed| self.plain.verify(signed).is_some())
            }],
        )
        .map(|time| time / receipts.len() as u32);
        let algorithm = self.performers[0].public_key().algorithm();
        row(&format!("{algorithm}: {work}"), ours, "plain stack", peer, target);
    }
}

/// Changes the low half of the signature's second number, so that it is still well formed.
fn wrong_signature(signed: &str) -> String {
    let (before, after) = signed.split_at(signed.len() - 30);
    [before, if after.starts_with('A') { "B" } else { "A" }, &after[1..]].concat()
}
