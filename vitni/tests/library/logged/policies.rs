//! Trust files that are policies, and keys that cannot be used.

use super::*;

impl World {
    /// Makes the trust file a policy with the witnesses a, b and c, a witness q whose key is of the
    /// type ML-DSA-44, and these further lines.
    fn with_policy(mut self, rest: &str) -> Self {
        let logs = self.log.vkeys().lines().map(|vkey| format!("log {vkey}\n")).collect::<String>();
        let [a, b, c] = self.witnesses.each_ref().map(Key::vkey);
        let q = signers::vkey("q", &[6; 1313]).0;
        let a = a.trim();
        self.trust = format!(
            "{logs}\twitness  a {a} https://a.example # ours\nwitness b {b}witness c {c}witness q {q}{rest}"
        );
        self
    }

    /// The time of record, if a, b and c sign on these days. Day 0 stands for not signing.
    fn time_of_record(&self, days: [i64; 3], least: usize) -> Option<Timestamp> {
        let cosigned: Vec<_> =
            (0..).zip(days).filter(|it| it.1 > 0).map(|(w, d)| (w, day(d))).collect();
        let proof = self.prove(&receipt(0), day(1), &cosigned);
        self.verify(&receipt(0), &proof, least).ok()?.logged()?.time
    }

    fn warnings(&self) -> Vec<String> {
        Trust::parse(self.trust.as_bytes())
            .unwrap()
            .warnings()
            .iter()
            .map(|it| it.to_string())
            .collect()
    }
}

#[test]
fn the_time_of_record_is_when_the_quorum_was_first_met() {
    let nested = "group ab any a b\ngroup both all ab c\nquorum both";
    for (rules, days, expected) in [
        ("quorum none", [0, 0, 0], Some(1)),
        ("quorum none", [2, 3, 4], Some(1)),
        ("quorum b", [2, 3, 4], Some(3)),
        ("quorum b", [2, 0, 4], None),
        ("quorum a\ngroup unused all b c", [2, 0, 0], Some(2)),
        ("group g 2 a b c\nquorum g", [9, 2, 3], Some(3)),
        ("group g 2 a b c\nquorum g", [9, 0, 0], None),
        (nested, [5, 2, 3], Some(3)),
        (nested, [5, 0, 3], Some(5)),
        (nested, [5, 2, 0], None),
        ("group g any q a\nquorum g", [2, 0, 0], Some(2)),
        ("group g all q a\nquorum g", [2, 3, 4], None),
    ] {
        let time = World::new().with_policy(rules).time_of_record(days, 0);
        assert_eq!(time, expected.map(day), "{rules} {days:?}");
    }
}

#[test]
fn a_number_of_witnesses_adds_to_the_policy_and_never_replaces_it() {
    let world = World::new().with_policy("quorum a");
    assert_eq!(world.time_of_record([2, 5, 0], 2), Some(day(5)));
    assert_eq!(world.time_of_record([7, 2, 0], 1), Some(day(7)));
    assert_eq!(world.time_of_record([0, 2, 3], 1), None);
    assert_eq!(world.time_of_record([2, 0, 0], 2), None);
}

#[test]
fn a_quorum_demands_a_proof_unless_it_is_set_aside() {
    let world = World::new().with_policy("quorum a");
    let verdict = world.verifier(0).verify(&receipt(0), &Expect::any());
    assert_eq!(outcome(verdict), Err(Reason::ProofRequired));
    let trust = Trust::parse(world.trust.as_bytes()).unwrap().witnesses(2);
    let unwitnessed = world.log.sign(0, merkle::empty(), day(1));
    assert!(!trust.without_quorum().verify(&unwitnessed).unwrap().is_witnessed);
    assert!(trust.verify(&unwitnessed).is_err());
}

#[test]
fn a_policy_that_breaks_a_rule_of_the_specification_is_refused() {
    let world = World::new();
    let (fresh, log) = (Key::witness("d").vkey(), world.log.vkeys());
    let a_again = renamed(&world.witnesses[0].vkey(), "alias", 4).0;
    let log_again = renamed(log.lines().next().unwrap(), "alias", 4).0;
    let cases = [
        (String::new(), "no quorum line"),
        ("quorum a\nquorum none".into(), "line 8: a policy has only one"),
        ("quorum g\ngroup g any a".into(), "no earlier line"),
        ("group g any g".into(), "no earlier line"),
        ("group g any none".into(), "no earlier line"),
        ("group g any".into(), "a group needs"),
        ("group g 0 a".into(), "a group needs"),
        ("group g 2 a".into(), "a group needs"),
        ("group g 2 a a".into(), "only once"),
        ("group g any a\ngroup h any a".into(), "only once"),
        ("group a any b".into(), "taken"),
        ("group none any b".into(), "taken"),
        (fresh.clone(), "a policy's lines are"),
        (format!("witness d {a_again}"), "same public key"),
        (format!("witness d {log_again}"), "same public key"),
        (format!("log {fresh}quorum none"), "a witness's kind of key"),
        (format!("witness d {}quorum none", Key::witness(ORIGIN).vkey()), "a log's name"),
    ];
    let start = world.with_policy("").trust;
    for (rest, complaint) in cases {
        let error = Trust::parse((start.clone() + &rest).as_bytes()).unwrap_err().to_string();
        assert!(error.contains(complaint), "{rest}: {error}");
    }
}

#[test]
fn a_key_of_another_type_is_skipped_with_a_warning_and_a_repeated_line_is_harmless() {
    let mut world = World::new();
    assert_eq!(world.warnings(), [""; 0]);
    world.trust += &(signers::vkey("q", &[6; 1313]).0 + &world.trust);
    assert!(
        matches!(&world.warnings()[..], [only] if only.starts_with("line 6: the key is skipped"))
    );
    assert_eq!(world.time_of_record([2, 0, 0], 1), Some(day(2)));
}

#[test]
fn a_witnesss_key_of_the_plain_type_is_a_witnesss_in_a_policy_and_a_warning_in_a_list() {
    let (mut world, impostor) = (World::new(), Log::new("a"));
    let plain = renamed(&world.witnesses[0].vkey(), "a", 1).0;
    world.trust = world.log.vkeys() + &plain;
    assert!(matches!(&world.warnings()[..], [only] if only.contains("trusted as a log's")));

    let log = world.log.vkeys().lines().next().unwrap().to_owned();
    world.trust = format!("log {log}\nwitness a {plain}quorum a");
    assert_eq!((world.time_of_record([2, 0, 0], 0), world.warnings().len()), (Some(day(2)), 0));

    let as_log = impostor.vkeys().lines().next().unwrap().to_owned();
    let policy = format!("log {log}\nwitness a {as_log}\nquorum none");
    let checkpoint = impostor.sign(0, merkle::empty(), day(1));
    assert!(Trust::parse(policy.as_bytes()).unwrap().verify(&checkpoint).is_err());
    for clear in [
        as_log.clone(),
        format!("log {log}\nlog {as_log}\nquorum none"),
        world.log.vkeys() + &impostor.vkeys(),
    ] {
        assert_eq!(Trust::parse(clear.as_bytes()).unwrap().warnings(), []);
    }
}

#[test]
fn a_repeated_signature_line_is_verified_once() {
    let world = World::new();
    let checkpoint = world.witnesses[0].cosign(&world.log.sign(0, merkle::empty(), day(1)), day(2));
    let lines = checkpoint.as_str().split_once("\n\n").unwrap().1;
    let repeated =
        Checkpoint::parse(format!("{checkpoint}{}", lines.repeat(32)).as_bytes()).unwrap();
    let trust = Trust::parse(world.trust.as_bytes()).unwrap();
    assert_eq!(trust.verified_lines(&repeated).unwrap().map(|lines| lines.len()), [2, 1]);
    assert_eq!([ORIGIN, "a", "other"].map(|name| trust.has_log(name)), [true, false, false]);
}

#[test]
fn trust_is_equal_only_with_the_same_keys_and_the_same_demand() {
    let world = World::new();
    let parse = |text: &str| Trust::parse(text.as_bytes()).unwrap();
    let all = parse(&world.trust);
    assert_eq!(all, parse(&world.trust));
    assert!(all != all.clone().witnesses(1) && all != parse(&world.log.vkeys()));
}
