//! Signs a tool result, verifies it, then changes one byte and shows the rejection.

use serde_json::json;
use vitni::{Action, Cost, Expect, Keyring, Performer, SigningKey, Verifier};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The server signs what it was asked, what it answered and what that cost.
    let performer = Performer::new("srv-demo", "ed-1", SigningKey::generate());
    let arguments = json!({"a": 2, "b": 3});
    let result = r#"{"content":[{"type":"text","text":"5"}]}"#;
    let signed =
        performer.sign(Action::mcp("add", &arguments, result)?.cost(Cost::new(0, 150, 3)))?;
    println!("signed:   {signed}\n");

    // The client trusts the server's public key, and says which call it made.
    let mut keyring = Keyring::new();
    keyring.trust(&performer)?;
    let verifier = Verifier::new(keyring);
    let this_call = || Expect::mcp("add").performer("srv-demo").inputs(&arguments);

    let verified = verifier.verify(&signed, &this_call().outputs(result))?;
    println!("valid:    {} says that it returned {result}", verified.performer_id);

    let changed = result.replace('5', "6");
    let rejection = verifier
        .verify(&signed, &this_call().outputs(&changed))
        .expect_err("the result was changed");
    println!("changed:  {changed}\nrejected: {rejection}");
    Ok(())
}
