//! Level L2: proofs, witnesses, revocation that keeps history, and bundles.

mod support;

use base64ct::{Base64, Encoding};
use serde_json::{Value, json};
use vitni::{
    Action, Algorithm, Caveat, ContentStore, Expect, Hash, Keyring, Level, LogPolicy, Performer,
    Reason, Receipt, Rejection, Revocation, Timestamp, Verified, Verifier,
    bundle::Bundle,
    input,
    log::{Checkpoint, Entry, LogKey, Proof, Trust, WitnessKey, merkle},
};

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
    log: LogKey,
    witnesses: [WitnessKey; 3],
    keyring: Keyring,
    trust: String,
}

impl World {
    fn new() -> Self {
        let log = LogKey::generate(ORIGIN).unwrap();
        let witnesses = ["a", "b", "c"].map(|name| WitnessKey::generate(name).unwrap());
        let trust = log.vkeys() + &witnesses.each_ref().map(WitnessKey::vkey).concat();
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
            self.witnesses[witness].cosign(&it, at).unwrap()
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
    let id = Hash::of([name.as_bytes(), b"\n", &key].concat()).digest()[..4].to_vec();
    let hex: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
    (format!("{name}+{hex}+{}\n", Base64::encode_string(&key)), id)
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
    for (witnesses, expect) in [(0, Expect::any().logged()), (1, Expect::any())] {
        assert_eq!(
            outcome(world.verifier(witnesses).verify(&signed, &expect)),
            Err(Reason::ProofRequired)
        );
    }
}

#[test]
fn a_proof_that_no_trusted_log_can_check_leaves_level_l1_with_a_caveat() {
    let (world, signed) = (World::new(), receipt(0));
    let expect = Expect::any().proof(world.prove(&signed, day(1), &[]));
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
    assert_eq!([1, 9].map(is_late), [false, true]);
}

#[test]
fn one_witness_does_not_count_twice() {
    let (mut world, signed) = (World::new(), receipt(0));
    let proof = world.prove(&signed, day(1), &[(0, day(2))]);
    let last_line = |proof: &str| proof.lines().last().unwrap().to_owned() + "\n";
    let later = last_line(&world.prove(&signed, day(1), &[(0, day(3))]));

    // Its key under a second name, and a second key under its name.
    let (alias, id) = renamed(&world.witnesses[0].vkey(), "alias", 4);
    let signature = Base64::decode_vec(later.trim().rsplit(' ').next().unwrap()).unwrap();
    let as_alias =
        format!("\u{2014} alias {}\n", Base64::encode_string(&[&id, &signature[4..]].concat()));
    world.witnesses[1] = WitnessKey::generate("a").unwrap();
    world.trust += &(alias + &world.witnesses[1].vkey());
    let with_second_key = last_line(&world.prove(&signed, day(1), &[(1, day(3))]));

    for again in [last_line(&proof), later, as_alias, with_second_key] {
        let proof = proof.clone() + &again;
        assert_eq!(world.verify(&signed, &proof, 1).unwrap().logged().unwrap().witnesses, 1);
        assert_eq!(outcome(world.verify(&signed, &proof, 2)), Err(Reason::BadProof));
    }
}

#[test]
fn a_log_is_not_its_own_witness_nor_another_logs() {
    let (mut world, signed) = (World::new(), receipt(0));
    assert_eq!(
        outcome(world.verify(&signed, &world.prove(&signed, day(1), &[]), 1)),
        Err(Reason::BadProof)
    );
    let proof = world.prove(&signed, day(1), &[(0, day(2))]);
    assert_eq!(outcome(world.verify(&signed, &proof, 1)), Ok(Level::L2));
    world.trust += &LogKey::generate("a").unwrap().vkeys();
    assert_eq!(outcome(world.verify(&signed, &proof, 1)), Err(Reason::BadProof));

    let checkpoint = Proof::parse(proof.as_bytes()).unwrap().checkpoint;
    assert!(WitnessKey::generate(ORIGIN).unwrap().cosign(&checkpoint, day(2)).is_err());
}

#[test]
fn a_timestamp_alone_does_not_make_a_checkpoint_the_logs() {
    let (world, signed) = (World::new(), receipt(0));
    let proof = world.prove(&signed, day(1), &[(0, day(2))]);
    let own_line = proof.lines().find(|line| line.starts_with('\u{2014}')).unwrap();
    let without = proof.replace(&format!("{own_line}\n"), "");
    assert_eq!(outcome(world.verify(&signed, &without, 1)), Err(Reason::BadProof));
}

#[test]
fn lines_of_unknown_keys_are_ignored_up_to_a_limit_and_a_known_keys_bad_line_is_not() {
    let (world, signed) = (World::new(), receipt(0));
    let proof = world.prove(&signed, day(1), &[]);
    let unknown = format!("\u{2014} a {}\n", Base64::encode_string(&[7; 5000]));
    let elsewhere = world.prove(&receipt(1), day(1), &[(0, day(2))]);
    for (more, expected) in [
        (unknown.repeat(98), Ok(Level::L2)),
        (unknown.repeat(99), Err(Reason::BadProof)),
        (elsewhere.lines().last().unwrap().into(), Err(Reason::BadProof)),
    ] {
        assert_eq!(outcome(world.verify(&signed, &(proof.clone() + &more), 0)), expected);
    }
}

#[test]
fn files_as_editors_save_them_give_the_same_verdict() {
    let (mut world, signed) = (World::new(), receipt(0));
    let resaved = |text: &str| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    world.trust = resaved(&format!("# our log\n\n{}", world.trust));
    let proof = world.prove(&signed, day(1), &[(0, day(2))]);
    for proof in [
        resaved(&proof),
        proof.replace('\n', " \r"),
        proof.trim_end().into(),
        proof.replace("index", "extra aGk=\nindex"),
    ] {
        assert_eq!(outcome(world.verify(&signed, &proof, 1)), Ok(Level::L2));
    }
}

#[test]
fn a_checkpoint_has_one_spelling_of_its_size_and_may_have_more_lines() {
    let text = World::new().log.sign(7, merkle::empty(), day(1)).to_string();
    for size in ["07", "+7", " 7", "", "18446744073709551616"] {
        assert!(
            Checkpoint::parse(text.replace("\n7\n", &format!("\n{size}\n")).as_bytes()).is_err()
        );
    }
    assert!(Checkpoint::parse(text.replace("\n\n", "\nmore\n\n").as_bytes()).is_ok());
}

#[test]
fn a_trust_file_is_refused_with_the_line_at_fault_and_never_a_secret() {
    let log = LogKey::generate(ORIGIN).unwrap();
    let identity = Base64::encode_string(&[&[1, 1], &[0; 31][..]].concat());
    for (line, complaint) in [
        (log.to_file().to_string(), "private key"),
        (log.vkeys().replace("example", "exemple"), "its id does not fit"),
        (renamed(log.vkeys().lines().next().unwrap(), "x", 6).0, "only Ed25519"),
        (renamed(&format!("x+x+{identity}"), "x", 1).0, "not a usable"),
    ] {
        let error = Trust::parse((log.vkeys() + &line).as_bytes()).unwrap_err().to_string();
        assert!(
            error.starts_with("line 3: ") && error.contains(complaint) && !error.contains('+'),
            "{error}"
        );
    }
    assert!(Trust::parse(WitnessKey::generate("a").unwrap().vkey().as_bytes()).is_err());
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

struct Kept;

impl ContentStore for Kept {
    fn get(&self, hash: &Hash) -> Result<Option<Vec<u8>>, String> {
        Ok([&b"in"[..], b"\xff"].into_iter().find(|bytes| Hash::of(bytes) == *hash).map(Vec::from))
    }
}

fn bundle(world: &World) -> Value {
    let signed = sign(Action::local("x", "in", &b"\xff"[..]).unwrap(), 0);
    let mut bundle = Bundle::new();
    bundle.add(&signed, Some(&world.prove(&signed, day(1), &[]))).unwrap();
    bundle.add_content(&Receipt::read_unverified(&signed).unwrap(), &Kept).unwrap();
    serde_json::from_str(&bundle.to_json()).unwrap()
}

#[test]
fn a_bundle_verifies_with_its_proofs_and_its_contents() {
    let world = World::new();
    let [Ok(verified)] = &world.check_file(&format!("{:#}", bundle(&world)))[..] else { panic!() };
    assert_eq!(verified.level(), Level::L2);
    assert!(verified.inputs_compared().and(verified.outputs_compared()).is_some());
}

#[test]
fn a_bundle_fails_when_anything_in_it_is_changed() {
    let world = World::new();
    let reasons = |change: &dyn Fn(&mut Value)| {
        let mut bundle = bundle(&world);
        change(&mut bundle);
        world
            .check_file(&bundle.to_string())
            .into_iter()
            .filter_map(|it| outcome(it).err())
            .collect::<Vec<_>>()
    };
    let content = |of: &str, value: Value| {
        reasons(&|it| it["contents"][Hash::of(of).to_string()] = value.clone())
    };
    assert_eq!(content("in", json!({"text": "other"})), [Reason::InputsMismatch]);
    assert_eq!(content("in", json!({"text": "other", "base64": "aW4="})), [Reason::Malformed]);
    assert_eq!(content("stray", json!({"text": "stray"})), [Reason::Malformed]);
    assert_eq!(reasons(&|it| it["vitni_bundle"] = json!(2)), [Reason::Malformed]);
    assert_eq!(reasons(&|it| it["receipts"] = json!([])), [Reason::Malformed]);
    // A forged result must not pass by posing as a bundle.
    assert_eq!(reasons(&|it| it["content"] = json!([])), [Reason::MissingReceipt]);
}

#[test]
fn keys_inside_a_bundle_are_not_trusted() {
    let other = World::new();
    let mut bundle = bundle(&other);
    bundle["trust"] = json!(other.trust);
    let [verdict] = World::new().check_file(&bundle.to_string()).try_into().unwrap();
    assert_eq!(outcome(verdict), Err(Reason::BadProof));
}

#[test]
fn an_origin_that_would_not_read_back_is_refused() {
    let rest = format!("example.org\n0\n{}=\n\n\u{2014} example.org AAAAAAAA\n", "A".repeat(43));
    assert!(Checkpoint::parse(format!("\u{feff} {rest}").as_bytes()).is_ok());
    assert!(Checkpoint::parse(format!(" \u{feff} {rest}").as_bytes()).is_err());
}
