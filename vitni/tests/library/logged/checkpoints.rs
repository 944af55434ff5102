//! Whose signatures on a checkpoint count, and how checkpoints and trust files are read.

use vitni::log::{LogError, MAX_PROOF_BYTES};

use super::*;

/// A checkpoint with these signature lines, which no key wrote.
fn unsigned(size: u64, lines: &str) -> Result<Checkpoint, LogError> {
    Checkpoint::parse(format!("{ORIGIN}\n{size}\n{}=\n\n{lines}", "A".repeat(43)).as_bytes())
}

#[test]
fn one_witness_does_not_count_twice() {
    let (mut world, signed) = (World::new(), receipt(0));
    let proof = world.prove(&signed, day(1), &[(0, day(2))]);
    let last_line = |proof: &str| proof.lines().last().unwrap().to_owned() + "\n";
    let later = last_line(&world.prove(&signed, day(1), &[(0, day(3))]));

    // A second key under the same name is the same witness.
    world.witnesses[1] = Key::witness("a");
    world.trust += &world.witnesses[1].vkey();
    let with_second_key = last_line(&world.prove(&signed, day(1), &[(1, day(3))]));

    for again in [last_line(&proof), later, with_second_key] {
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
    world.trust += &Log::new("a").vkeys();
    assert_eq!(outcome(world.verify(&signed, &proof, 1)), Err(Reason::BadProof));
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
    let log = Log::new(ORIGIN);
    let identity = Base64::encode_string(&[&[1, 1], &[0; 31][..]].concat());
    for (line, complaint) in [
        (format!("PRIVATE+KEY+{}", log.vkeys()), "private key"),
        (log.vkeys().replace("example", "exemple"), "its id does not fit"),
        (renamed(log.vkeys().lines().next().unwrap(), "x", 4).0, "the same public key"),
        (signers::vkey("x", &[4; 32]).0, "wrong length"),
        (renamed(&format!("x+x+{identity}"), "x", 1).0, "not a usable"),
    ] {
        let error = Trust::parse((log.vkeys() + &line).as_bytes()).unwrap_err().to_string();
        assert!(
            error.starts_with("line 3: ") && error.contains(complaint) && !error.contains('+'),
            "{error}"
        );
    }
    assert!(Trust::parse(Key::witness("a").vkey().as_bytes()).is_err());
}

#[test]
fn an_origin_that_would_not_read_back_is_refused() {
    let rest = format!("example.org\n0\n{}=\n\n\u{2014} example.org AAAAAAAA\n", "A".repeat(43));
    assert!(Checkpoint::parse(format!("\u{feff} {rest}").as_bytes()).is_ok());
    assert!(Checkpoint::parse(format!(" \u{feff} {rest}").as_bytes()).is_err());
}

#[test]
fn a_checkpoint_that_verified_does_not_vouch_for_any_other() {
    let log = Log::new(ORIGIN);
    let trust = Trust::parse(log.vkeys().as_bytes()).unwrap();
    assert!(trust.verify(&log.sign(0, merkle::empty(), day(1))).is_ok());
    // Far more than are remembered, so that some are looked for where the good one is kept.
    for size in 0..1500 {
        assert!(trust.verify(&unsigned(size, "\u{2014} a AAAAAAAA").unwrap()).is_err());
    }
}

#[test]
fn a_signature_line_needs_a_name_and_a_signature() {
    let reads = |line: &str| unsigned(0, &format!("\u{2014} {line}")).is_ok();
    assert!(reads("a AAAAAAAA"));
    for line in ["a AAAAAA==", " AAAAAAAA", "a+b AAAAAAAA", "a\u{a0}b AAAAAAAA", "a\u{7f} AAAAAAAA"]
    {
        assert!(!reads(line), "{line:?}");
    }
}

#[test]
fn a_space_that_ends_a_further_line_of_a_checkpoint_is_kept_since_it_was_signed() {
    let text = unsigned(7, "\u{2014} a AAAAAAAA").unwrap().to_string();
    let text = text.replace("\n\n", "\nmore \n\n");
    let checkpoint = Checkpoint::parse(text.as_bytes()).unwrap();
    assert_eq!((checkpoint.as_str(), checkpoint.size()), (&*text, 7));
}

#[test]
fn each_name_but_the_logs_claims_to_be_one_witness() {
    let line = |name: &&str| format!("\u{2014} {name} AAAAAAAA\n");
    let claimed = |names: &[&str]| {
        unsigned(0, &names.iter().map(line).collect::<String>()).unwrap().unverified_witnesses()
    };
    assert_eq!(claimed(&[ORIGIN, ORIGIN]), 0);
    assert_eq!(claimed(&[ORIGIN, "a", "b", "a"]), 2);
}

#[test]
fn a_file_may_reach_the_size_limit_but_not_pass_it() {
    let vkeys = Log::new(ORIGIN).vkeys();
    let reads = |size| Trust::parse((vkeys.clone() + &"#".repeat(size - vkeys.len())).as_bytes());
    assert!(reads(MAX_PROOF_BYTES).is_ok());
    assert!(reads(MAX_PROOF_BYTES + 1).is_err());
}

#[test]
fn empty_lines_at_the_top_of_a_trust_file_count_towards_the_line_at_fault() {
    let error = Trust::parse(b"\n\n# comment\nnot a key\n").unwrap_err().to_string();
    assert!(error.starts_with("line 4: "), "{error}");
}

#[test]
fn a_timestamp_of_zero_states_no_time_and_so_saves_no_revoked_key() {
    let (world, signed) = (World::revoked(Revocation::Since(day(5))), receipt(0));
    let proof = world.prove(&signed, Timestamp::from_unix_millis(0).unwrap(), &[]);
    assert_eq!(outcome(world.verify(&signed, &proof, 0)), Err(Reason::RevokedKey));
}

#[test]
fn a_checkpoint_that_is_put_together_is_the_one_that_is_read() {
    let signed = Log::new(ORIGIN).sign(2, Hash::of("root"), day(1));
    let (mut built, lines) = (Checkpoint::unsigned(ORIGIN, 2, Hash::of("root")), signed.lines());
    assert_eq!(built, signed.with_lines(&[]));
    lines.for_each(|line| built.add(&line));
    assert_eq!(built, signed);
}

#[test]
fn a_vkey_prints_as_the_specification_writes_it_and_needs_a_key_after_its_type() {
    use vitni::log::vkey::{SignatureType, Vkey};

    let printed = format!("{}\n", Vkey::new("w", SignatureType::Timestamped, [7; 32]));
    assert_eq!(printed, signers::vkey("w", &[&[4][..], &[7; 32]].concat()).0);

    let count = |key: &[u8]| {
        let file = World::new().trust + &signers::vkey("other", key).0;
        Trust::parse(file.as_bytes()).ok().map(|trust| trust.key_count())
    };
    assert_eq!([count(&[6]), count(&[6, 1])], [None, Some(5)]);
}

/// A store that has lost its history.
struct Forgetful(Store);

impl ProofStore for Forgetful {
    fn proofs(
        &self,
        entries: &[Entry],
        trust: &Trust,
    ) -> Result<Vec<Option<Proof>>, Box<dyn std::error::Error + Send + Sync>> {
        self.0.proofs(entries, trust)
    }

    fn shortfall(&self, _: &Trust) -> Option<&'static str> {
        Some("it has no history")
    }
}

#[test]
fn a_rejection_names_what_a_store_lacks_only_if_that_may_be_the_cause() {
    let (signed, since) = (receipt(0), |days| World::revoked(Revocation::Since(day(days))));
    for (world, witnesses, proved, is_named) in [
        (since(1), 0, &signed, true),
        (World::new(), 1, &signed, true),
        (World::revoked(Revocation::Total), 0, &signed, false),
        (since(1), 0, &receipt(1), false),
    ] {
        let store = Forgetful(Store(Ok(Some(world.prove(proved, day(2), &[])))));
        let [plain, forgetful] = [&store.0 as &dyn ProofStore, &store].map(|store| {
            let verdict =
                world.verifier(witnesses).verify(&signed, &Expect::any().proofs_in(store));
            verdict.unwrap_err().detail().to_owned()
        });
        assert_eq!(forgetful, if is_named { plain + "; it has no history" } else { plain });
    }
}
