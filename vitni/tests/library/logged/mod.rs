//! Level L2: proofs, witnesses, revocation that keeps history, and bundles.

mod audits;
mod bundles;
mod checkpoints;
mod loose;
mod policies;
mod signers;

use base64ct::{Base64, Encoding};
use serde_json::{Value, json};
use vitni::{
    Action, Expect, Hash, Keyring, Performer, Reason, Receipt, Rejection, Timestamp, Verified,
    Verifier,
    bundle::Bundle,
    content::ContentStore,
    input::{self, STARTED_MEMBER},
    keys::{Algorithm, Revocation},
    log::{Checkpoint, Entry, Proof, ProofStore, STARTED_PROOF_MEMBER, Trust, merkle},
    members::{LogPolicy, RECEIPT_MEMBER},
    verdict::{Caveat, Check, Level},
};

use crate::support;
use signers::{Key, Log};

const ORIGIN: &str = "example.com/log";

/// So many days after the receipts' own date.
fn day(days: i64) -> Timestamp {
    Timestamp::from_unix_millis(support::stamp(0).ts.unix_millis() + days * 86_400_000).unwrap()
}

fn sign(action: Action, number: u32) -> String {
    let performer = support::performer(Algorithm::EdDsa);
    performer.sign_at(action, support::stamp(number)).unwrap().to_string()
}

fn receipt(number: u32) -> String {
    sign(support::action(), number)
}

fn required(number: u32) -> String {
    sign(support::action().log_policy(LogPolicy::LoggedRequired), number)
}

struct World {
    log: Log,
    witnesses: [Key; 3],
    keyring: Keyring,
    trust: String,
}

impl World {
    fn new() -> Self {
        let log = Log::new(ORIGIN);
        let witnesses = ["a", "b", "c"].map(Key::witness);
        let trust = log.vkeys() + &witnesses.each_ref().map(Key::vkey).concat();
        let mut keyring = Keyring::new();
        keyring.trust(&support::performer(Algorithm::EdDsa)).unwrap();
        Self { log, witnesses, keyring, trust }
    }

    fn revoked(revocation: Revocation) -> Self {
        let mut world = Self::new();
        world.keyring.revoke("srv", "EdDSA", revocation).unwrap();
        world
    }

    /// A proof from a log of two entries, which these witnesses co-sign at these times.
    fn prove(&self, signed: &str, at: Timestamp, cosigned: &[(usize, Timestamp)]) -> String {
        let sibling = merkle::leaf(b"another entry");
        let root = merkle::node(&sibling, &Entry::of(signed).unwrap().leaf_hash());
        let checkpoint = cosigned.iter().fold(self.log.sign(2, root, at), |it, &(witness, at)| {
            self.witnesses[witness].cosign(&it, at)
        });
        Proof { index: 1, path: vec![sibling], checkpoint }.to_string()
    }

    fn verifier(&self, witnesses: usize) -> Verifier {
        let trust = Trust::parse(self.trust.as_bytes()).unwrap().witnesses(witnesses);
        Verifier::new(self.keyring.clone()).trusting_logs(trust)
    }

    fn verify(&self, signed: &str, proof: &str, witnesses: usize) -> Result<Verified, Rejection> {
        self.verifier(witnesses).verify(signed, &Expect::any().proof(proof))
    }

    fn check_file(&self, file: &str) -> Vec<Result<Verified, Rejection>> {
        let verify = |found: &[input::Found]| self.verifier(0).verify_found(found, &Expect::any());
        let verdicts = input::with_receipts(&input::records(file.as_bytes()), verify);
        verdicts.into_iter().map(|verdict| verdict.result).collect()
    }
}

fn outcome(result: Result<Verified, Rejection>) -> Result<Level, Reason> {
    result.map(|verified| verified.level()).map_err(|rejection| rejection.reason())
}

fn has(verified: &Verified, caveat: Caveat) -> bool {
    verified.caveats().any(|other| other == caveat)
}

/// A vkey under another name or signature type, and its key id.
fn renamed(vkey: &str, name: &str, kind: u8) -> (String, Vec<u8>) {
    let mut key = Base64::decode_vec(vkey.trim().splitn(3, '+').last().unwrap()).unwrap();
    key[0] = kind;
    signers::vkey(name, &key)
}

#[test]
fn an_entry_is_the_id_and_the_hash_of_the_signed_receipt() {
    let signed = receipt(0);
    let (entry, id) = (Entry::of(&signed).unwrap(), Receipt::read_unverified(&signed).unwrap().id);
    assert_eq!(&entry.to_bytes(), format!("{id} {}\n", Hash::of(&signed)).as_bytes());
    assert_eq!(Entry::from_bytes(&entry.to_bytes()), Some(entry));
}

#[test]
fn a_good_proof_gives_level_l2_and_the_time_of_record() {
    let (world, signed) = (World::new(), receipt(0));
    let verified = world.verify(&signed, &world.prove(&signed, day(1), &[]), 0).unwrap();
    let logged = verified.logged().unwrap();
    assert_eq!((verified.level(), &*logged.origin, logged.index), (Level::L2, ORIGIN, 1));
    assert_eq!(logged.time, Some(day(1)));
    assert!(!has(&verified, Caveat::SavedByLogClock));
}

#[test]
fn a_proof_of_another_receipt_or_from_another_log_is_bad() {
    let (world, signed) = (World::new(), receipt(0));
    for proof in [world.prove(&receipt(1), day(1), &[]), World::new().prove(&signed, day(1), &[])] {
        assert_eq!(outcome(world.verify(&signed, &proof, 0)), Err(Reason::BadProof));
    }
}

#[test]
fn no_character_of_a_proof_can_change_without_losing_what_it_showed() {
    let (world, signed) = (World::revoked(Revocation::Since(day(5))), receipt(0));
    let (proof, verifier) = (world.prove(&signed, day(1), &[]), world.verifier(0));
    assert!(verifier.verify(&signed, &Expect::any().proof(&proof)).is_ok());
    for at in 0..proof.len() {
        let mut changed = proof.clone().into_bytes();
        changed[at] ^= 1;
        assert!(verifier.verify(&signed, &Expect::any().proof(changed)).is_err(), "byte {at}");
    }
}

#[test]
fn a_logged_required_receipt_fails_without_a_proof_that_can_be_checked() {
    let (world, signed) = (World::new(), required(0));
    let (proof, any) = (world.prove(&signed, day(1), &[]), Expect::any());
    assert_eq!(outcome(world.verifier(0).verify(&signed, &any)), Err(Reason::ProofRequired));
    let trusting_no_log = Verifier::new(world.keyring.clone());
    assert_eq!(
        outcome(trusting_no_log.verify(&signed, &any.proof(&proof))),
        Err(Reason::ProofRequired)
    );
    assert_eq!(outcome(world.verify(&signed, &proof, 0)), Ok(Level::L2));
}

#[test]
fn the_caller_can_demand_a_proof_and_demanding_witnesses_does() {
    let (world, signed) = (World::new(), receipt(0));
    assert_eq!(outcome(world.verifier(0).verify(&signed, &Expect::any())), Ok(Level::L1));
    for (witnesses, expect) in [(0, Expect::any().require_log()), (1, Expect::any())] {
        assert_eq!(
            outcome(world.verifier(witnesses).verify(&signed, &expect)),
            Err(Reason::ProofRequired)
        );
    }
}

#[test]
fn an_expected_proof_that_no_trusted_log_can_check_is_rejected() {
    let verifier = Verifier::new(World::new().keyring);
    let verdict = verifier.verify(&receipt(0), &Expect::any().proof("not a proof"));
    assert_eq!(outcome(verdict), Err(Reason::ProofRequired));
}

#[test]
fn an_offered_proof_that_no_trusted_log_can_check_leaves_level_l1_with_a_caveat() {
    let (world, signed) = (World::new(), receipt(0));
    let expect = Expect::any().offered_proof(world.prove(&signed, day(1), &[]));
    let verified = Verifier::new(world.keyring).verify(&signed, &expect).unwrap();
    assert!(verified.level() == Level::L1 && has(&verified, Caveat::ProofNotChecked));
}

#[test]
fn a_receipt_logged_before_its_key_was_stolen_stays_valid() {
    let (world, signed) = (World::revoked(Revocation::Since(day(5))), receipt(0));
    let verified = world.verify(&signed, &world.prove(&signed, day(1), &[]), 0).unwrap();
    assert!(
        has(&verified, Caveat::LoggedBeforeRevocation) && has(&verified, Caveat::SavedByLogClock)
    );
    let witnessed =
        world.verify(&signed, &world.prove(&signed, day(1), &[(0, day(2))]), 1).unwrap();
    assert!(!has(&witnessed, Caveat::SavedByLogClock));
    assert_eq!(outcome(world.verifier(0).verify(&signed, &Expect::any())), Err(Reason::RevokedKey));
}

#[test]
fn a_backdated_forgery_fails() {
    let (world, forged) = (World::revoked(Revocation::Since(day(5))), receipt(0));
    for logged in [day(5), day(6)] {
        let proof = world.prove(&forged, logged, &[]);
        assert_eq!(outcome(world.verify(&forged, &proof, 0)), Err(Reason::RevokedKey));
    }
}

#[test]
fn a_forgery_logged_later_in_the_second_of_the_theft_fails() {
    let at = |millis| Timestamp::from_unix_millis(day(5).unix_millis() + millis).unwrap();
    let (world, forged) = (World::revoked(Revocation::Since(at(500))), receipt(0));
    let proof = world.prove(&forged, at(900), &[]);
    assert_eq!(outcome(world.verify(&forged, &proof, 0)), Err(Reason::RevokedKey));
}

#[test]
fn a_forgery_fails_when_its_payload_was_logged_in_time_under_another_signature() {
    let (world, forged) = (World::revoked(Revocation::Since(day(5))), receipt(0));
    let thief = Performer::new("srv", "EdDSA", vitni::SigningKey::generate());
    let planted = thief.sign_at(support::action(), support::stamp(0)).unwrap().to_string();
    assert_eq!(Entry::of(&planted).unwrap().receipt_id, Entry::of(&forged).unwrap().receipt_id);
    let proof = world.prove(&planted, day(1), &[]);
    assert_eq!(outcome(world.verify(&forged, &proof, 0)), Err(Reason::RevokedKey));
    // The planted one was logged in time, and that excuses only the revocation.
    assert_eq!(outcome(world.verify(&planted, &proof, 0)), Err(Reason::BadSignature));
}

#[test]
fn a_saved_receipt_still_has_to_be_the_expected_one() {
    let (world, signed) = (World::revoked(Revocation::Since(day(5))), receipt(0));
    let expect = Expect::any().performer("another").proof(world.prove(&signed, day(1), &[]));
    assert_eq!(outcome(world.verifier(0).verify(&signed, &expect)), Err(Reason::PerformerMismatch));
}

#[test]
fn no_proof_saves_a_receipt_from_a_total_revocation() {
    let (world, signed) = (World::revoked(Revocation::Total), receipt(0));
    assert_eq!(
        outcome(world.verify(&signed, &world.prove(&signed, day(1), &[]), 0)),
        Err(Reason::RevokedKey)
    );
}

#[test]
fn a_proof_with_no_trusted_timestamp_is_good_but_saves_no_revoked_key() {
    let revoked = World::revoked(Revocation::Since(day(5)));
    for (mut world, expected) in [(World::new(), Ok(Level::L2)), (revoked, Err(Reason::RevokedKey))]
    {
        world.trust = world.trust.lines().next().unwrap().into();
        let proof = world.prove(&receipt(0), day(1), &[]);
        assert_eq!(outcome(world.verify(&receipt(0), &proof, 0)), expected);
    }
}

#[test]
fn with_witnesses_the_time_is_when_enough_had_signed_whatever_the_log_says() {
    let (world, signed) = (World::revoked(Revocation::Since(day(5))), receipt(0));
    let proof = world.prove(&signed, day(1), &[(0, day(9)), (1, day(2)), (2, day(3))]);
    let time = |witnesses| world.verify(&signed, &proof, witnesses).unwrap().logged().unwrap().time;
    assert_eq!([0, 1, 2].map(time), [1, 2, 3].map(|days| Some(day(days))));
    assert_eq!(outcome(world.verify(&signed, &proof, 3)), Err(Reason::RevokedKey));
}

#[test]
fn of_several_good_proofs_the_earliest_counts() {
    let (world, signed) = (World::revoked(Revocation::Since(day(5))), receipt(0));
    let [early, late] = [1, 9].map(|days| world.prove(&signed, day(days), &[]));
    for [first, second] in [[&early, &late], [&late, &early]] {
        let expect = Expect::any().proof("not a proof").proof(first).proof(second);
        assert_eq!(outcome(world.verifier(0).verify(&signed, &expect)), Ok(Level::L2));
    }
}

#[test]
fn a_receipt_logged_after_its_keys_window_has_a_caveat() {
    let (mut world, signed) = (World::new(), receipt(0));
    world.keyring.retire("srv", "EdDSA", day(5)).unwrap();
    let is_late = |days| {
        has(
            &world.verify(&signed, &world.prove(&signed, day(days), &[]), 0).unwrap(),
            Caveat::LoggedAfterWindow,
        )
    };
    assert_eq!([1, 5, 9].map(is_late), [false, false, true]);
}

#[test]
fn a_proof_is_found_in_a_result_and_in_a_journal_line() {
    let (world, signed) = (World::new(), required(0));
    for (proof, expected) in [
        (json!(world.prove(&signed, day(1), &[])), Ok(Level::L2)),
        (json!(7), Err(Reason::BadProof)),
        (Value::Null, Err(Reason::ProofRequired)),
    ] {
        let result = json!({"content": [], "_meta": {"dev.vitni/receipt": signed, "dev.vitni/proof": proof}});
        assert_eq!(outcome(world.verifier(0).verify_attached(&result, &Expect::any())), expected);
        let file = format!("{result}\n{}", json!({"signed_receipt": signed, "proof": proof}));
        assert_eq!(
            world.check_file(&file).into_iter().map(outcome).collect::<Vec<_>>(),
            [expected; 2]
        );
    }
}

#[test]
fn a_receipt_has_an_entry_up_to_the_size_limit() {
    let reason = |size| Entry::of(&"x".repeat(size)).unwrap_err().reason();
    assert_eq!(reason(vitni::members::MAX_RECEIPT_BYTES), Reason::Malformed);
    assert_eq!(reason(vitni::members::MAX_RECEIPT_BYTES + 1), Reason::TooLarge);
}

/// Answers every question with the same proof, or the same failure.
struct Store(Result<Option<String>, String>);

impl ProofStore for Store {
    fn proofs(
        &self,
        entries: &[Entry],
        _: &Trust,
    ) -> Result<Vec<Option<Proof>>, Box<dyn std::error::Error + Send + Sync>> {
        let proof = self.0.clone()?.map(|proof| Proof::parse(proof.as_bytes()).unwrap());
        Ok(vec![proof; entries.len()])
    }
}

#[test]
fn a_store_of_proofs_is_asked_and_not_trusted() {
    let (world, signed) = (World::new(), receipt(0));
    for (answer, expected) in [
        (Ok(Some(world.prove(&signed, day(1), &[]))), Ok(Level::L2)),
        (Ok(Some(world.prove(&receipt(1), day(1), &[]))), Err(Reason::BadProof)),
        (Ok(None), Ok(Level::L1)),
        (Err("unreadable".into()), Err(Reason::BadProof)),
    ] {
        let store = Store(answer);
        let verdict = world.verifier(0).verify(&signed, &Expect::any().proofs_in(&store));
        assert_eq!(outcome(verdict), expected);
    }
}

#[test]
fn each_receipt_of_a_chain_finds_its_own_proof_and_has_to_if_one_is_demanded() {
    let (world, root) = (World::new(), receipt(0));
    let leaf = sign(support::action().parent(&Receipt::read_unverified(&root).unwrap()), 1);
    let [of_leaf, of_root] = [&leaf, &root].map(|signed| world.prove(signed, day(1), &[]));
    let levels = |expect: Expect| {
        let path = world.verifier(0).verify_chain(&[&leaf, &root], &expect.proof(&of_leaf));
        path.ok().map(|path| [path[0].level(), path[1].level()])
    };
    assert_eq!(levels(Expect::any()), Some([Level::L2, Level::L1]));
    assert_eq!(levels(Expect::any().require_log()), None);
    assert_eq!(levels(Expect::any().proof(&of_root)), Some([Level::L2; 2]));
    let store = Store(Ok(Some(of_root)));
    assert_eq!(levels(Expect::any().proofs_in(&store)), Some([Level::L2; 2]));
}

#[test]
fn only_a_revoked_keys_rejection_says_why_the_proof_did_not_help() {
    let (revoked, signed) = (World::revoked(Revocation::Since(day(5))), receipt(0));
    let detail = |proof: &str| revoked.verify(&signed, proof, 0).unwrap_err().detail().to_owned();
    assert!(detail("no proof").contains("does not begin with"));
    assert!(detail(&revoked.prove(&signed, day(6), &[])).contains(&day(6).to_string()));
    assert_eq!(outcome(World::new().verify(&signed[..50], "no proof", 0)), Err(Reason::Malformed));
}

#[test]
fn a_verdict_lists_the_log_and_the_witnesses_only_if_they_were_checked() {
    let (world, signed) = (World::new(), receipt(0));
    let proof = world.prove(&signed, day(1), &[(0, day(2))]);
    let last =
        |witnesses| world.verify(&signed, &proof, witnesses).unwrap().checks_performed().last();
    assert_eq!([0, 1].map(last), [Some(Check::Log), Some(Check::Witnesses)]);
}

#[test]
fn a_started_receipt_in_a_result_is_held_to_the_proof_beside_it() {
    let world = World::new();
    let started = sign(Action::started("mcp:add".parse().unwrap(), Hash::of("")), 0);
    let parent = vitni::Parent::from(&Receipt::read_unverified(&started).unwrap());
    let finished = sign(support::action().finishes(parent, []), 1);
    let with_proof_of = |signed: &str| {
        let proof = world.prove(signed, day(1), &[]);
        let meta =
            json!({RECEIPT_MEMBER: finished, STARTED_MEMBER: started, STARTED_PROOF_MEMBER: proof});
        let result = json!({"content": [], "_meta": meta});
        outcome(world.verifier(0).verify_attached(&result, &Expect::any()))
    };
    assert_eq!(with_proof_of(&started), Ok(Level::L1));
    assert_eq!(with_proof_of(&finished), Err(Reason::BadProof));
}
