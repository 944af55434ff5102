//! Whose signatures on a checkpoint count, and how checkpoints and trust files are read.

use super::*;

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
fn an_origin_that_would_not_read_back_is_refused() {
    let rest = format!("example.org\n0\n{}=\n\n\u{2014} example.org AAAAAAAA\n", "A".repeat(43));
    assert!(Checkpoint::parse(format!("\u{feff} {rest}").as_bytes()).is_ok());
    assert!(Checkpoint::parse(format!(" \u{feff} {rest}").as_bytes()).is_err());
}
