//! Receipts, proofs and content in one file.

use super::*;

struct Kept;

impl ContentStore for Kept {
    fn get(
        &self,
        hash: &Hash,
    ) -> Result<Option<Vec<u8>>, Box<dyn std::error::Error + Send + Sync>> {
        Ok([&b"in\n"[..], b"\xff"]
            .into_iter()
            .find(|bytes| Hash::of(bytes) == *hash)
            .map(Vec::from))
    }
}

fn bundle(world: &World) -> Value {
    let signed = sign(Action::local("x", "in\n", &b"\xff"[..]).unwrap(), 0);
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
    assert!(verified.inputs_matched().and(verified.outputs_matched()).is_some());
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
    assert_eq!(content("in\n", json!({"text": "other"})), [Reason::InputsMismatch]);
    assert_eq!(content("in\n", json!({"text": "other", "base64": "aW4K"})), [Reason::Malformed]);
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
