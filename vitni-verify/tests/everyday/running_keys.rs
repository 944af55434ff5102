//! Proxies whose keys change while they run: `proxy sign --keys` and `--signer-command`, and
//! `proxy check --keys URL`.
#![cfg(unix)]

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
    sync::atomic::Ordering::SeqCst,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use vitni::unverified::Decoded;

use crate::{Folder, Ran, log_proxy::Session, published::Site};

const SIGN: &str = "proxy sign --journal signed -- sh server.sh";
const PUBLISH: &str = "proxy sign --keys keys.json --journal signed -- sh server.sh";

/// The key id of a reply's receipt, or else its error.
fn outcome(reply: Value) -> String {
    match reply["result"]["_meta"]["dev.vitni/receipt"].as_str() {
        Some(signed) => Decoded::new(signed).unwrap().header().get_str("kid").unwrap().into(),
        None => reply["error"].to_string(),
    }
}

/// Calls until the outcome has these words, and gives the outcomes before that.
#[track_caller]
fn call_until(session: &mut Session, words: &str) -> Vec<String> {
    let (start, mut before) = (Instant::now(), Vec::new());
    loop {
        let latest = outcome(session.call(1));
        if latest.contains(words) {
            return before;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "still {latest}");
        before.push(latest);
        thread::sleep(Duration::from_millis(50));
    }
}

fn rotate(folder: &Folder, kid: &str) {
    folder.ok(&format!("key rotate --performer srv --kid {kid} --out new.key"));
    fs::rename(folder.path("new.key"), folder.path("srv.key")).unwrap();
}

/// Replaces a file in one step, so that a proxy never reads half of it.
fn replace(folder: &Folder, name: &str, text: &str) {
    folder.write("replacement", text);
    fs::rename(folder.path("replacement"), folder.path(name)).unwrap();
}

#[test]
fn a_signer_runs_no_call_while_its_key_is_not_valid_in_its_keyring() {
    let folder = Folder::new();
    let (valid, mut session) = (folder.read("keys.json"), Session::start(&folder, PUBLISH));
    assert_eq!(outcome(session.call(1)), "k1");
    for (member, words) in [
        (r#""status":"revoked""#, "is revoked"),
        (r#""exp":1600000000"#, "has expired"),
        (r#""not_before":"9999-01-01T00:00:00Z""#, "is not valid yet"),
        ("not JSON", "is not in its keyring"),
    ] {
        replace(&folder, "keys.json", &valid.replace(r#""status":"active""#, member));
        call_until(&mut session, words);
        let journal = folder.read("signed");
        assert!(outcome(session.call(1)).contains("the tool was not called"));
        assert_eq!(folder.read("signed"), journal);
    }
    replace(&folder, "keys.json", &valid);
    call_until(&mut session, "k1");
}

#[test]
fn a_new_key_signs_only_once_it_is_published() {
    let folder = Folder::new();
    let mut session = Session::start(&folder, PUBLISH);
    assert_eq!(outcome(session.call(1)), "k1");
    folder.ok("key new --performer srv --kid k2 --out new.key --keys other.json");
    fs::rename(folder.path("new.key"), folder.path("srv.key")).unwrap();
    thread::sleep(Duration::from_secs(1));
    assert_eq!(outcome(session.call(1)), "k1");
    folder.run(PUBLISH).expect(2, r#"does not have this key as "k2""#);

    folder.ok("key import other.json --performer srv");
    assert!(call_until(&mut session, "k2").iter().all(|kid| kid == "k1"));
}

#[test]
fn a_signer_publishes_its_performer_s_keys_and_dates_only_with_the_flag() {
    let folder = Folder::new();
    rotate(&folder, "k2");
    folder.ok("key new --performer other --out other.key");
    let mut expected: Value = serde_json::from_str(&folder.read("keys.json")).unwrap();
    expected.as_object_mut().unwrap().remove("other");
    assert!(expected["srv"]["k1"]["not_after"].is_string());
    folder
        .write("keys.json", folder.read("keys.json").replace(r#""alg""#, r#""note":"ours","alg""#));

    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}});
    let advertised = |words| {
        let mut reply = Session::start(&folder, words).send(&hello);
        reply["result"]["capabilities"]["experimental"]["dev.vitni/keys"]["vitni_keys"].take()
    };
    assert_eq!(advertised(PUBLISH), expected);
    assert_eq!(advertised(SIGN), json!({"srv": {"k2": expected["srv"]["k2"]}}));

    let upstream = Site::of(&folder);
    let import_from = |flags: &str| {
        let mut command =
            folder.command(&format!("proxy sign --listen 0 --upstream {}{flags}", upstream.url));
        let mut proxy = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(proxy.stderr.take().unwrap()).lines().map(Result::unwrap);
        let url =
            said.find_map(|line| Some(line.split_once("listening on ")?.1.replace("/mcp", "")));
        let url = url.unwrap() + "/.well-known/vitni-keys.json";
        let ran = folder.run(&format!("key import {url} --performer srv --keys fetched.json"));
        proxy.kill().and_then(|()| proxy.wait()).unwrap();
        ran
    };
    import_from("").expect(2, "404");
    import_from(" --keys keys.json").expect(0, "Added the key k1");
    assert_eq!(serde_json::from_str::<Value>(&folder.read("fetched.json")).unwrap(), expected);
}

#[test]
fn a_checker_fetches_a_new_key_while_the_result_waits_and_keeps_a_dropped_one() {
    let folder = Folder::new();
    let site = Site::of(&folder);
    let mut session = Session::checked(&folder, &format!("--keys {}/keys.json", site.url), SIGN);
    assert_eq!(outcome(session.call(1)), "k1");

    folder.ok("key new --performer srv --kid k2 --out new.key --keys only-k2.json");
    replace(&folder, "keys.json", &folder.read("only-k2.json"));
    fs::rename(folder.path("new.key"), folder.path("srv.key")).unwrap();
    assert!(call_until(&mut session, "k2").iter().all(|kid| kid == "k1"));
    drop(session);
    folder.run("audit checked --keys checked.keys").expect(0, "VALID");
}

#[test]
fn a_publisher_cannot_undo_a_revocation_nor_stop_a_checker_from_starting() {
    let folder = Folder::new();
    let site = Site::of(&folder);
    let start = || Session::checked(&folder, &format!("--keys {}/public.json", site.url), SIGN);
    let check = format!("proxy check --performer srv --keys {}/public.json -- true", site.url);
    folder.run(&check).expect(2, "404");

    folder.write("public.json", folder.read("keys.json"));
    assert_eq!(outcome(start().call(1)), "k1");
    fs::remove_file(folder.path("public.json")).unwrap();
    let mut session = start();
    assert_eq!(outcome(session.call(1)), "k1");
    folder.ok("key revoke --performer srv --kid k1 --keys checked.keys");
    call_until(&mut session, "revoked_key");
    drop(session);

    fs::remove_file(folder.path("checked.keys")).unwrap();
    for status in ["revoked", "active"] {
        folder.write("public.json", folder.read("keys.json").replace("active", status));
        assert!(outcome(start().call(1)).contains("revoked_key"));
    }
}

#[test]
fn a_key_that_is_never_published_costs_at_most_one_fetch_a_second() {
    let folder = Folder::new();
    folder.ok("key new --performer srv --kid k2 --out unused.key --keys public.json");
    let (site, start) = (Site::of(&folder), Instant::now());
    let mut session = Session::checked(&folder, &format!("--keys {}/public.json", site.url), SIGN);
    for id in 0..20 {
        assert!(outcome(session.call(id)).contains("unknown_key"));
    }
    let fetches = site.requests.load(SeqCst) as u64;
    assert!((2..=1 + start.elapsed().as_secs()).contains(&fetches), "{fetches}");
}

#[test]
#[ignore = "needs openssl"]
fn a_signer_command_that_dies_is_a_failing_key_service() {
    let folder = Folder::new();
    let openssl = ["genpkey", "-algorithm", "ed25519", "-out", "key.pem"];
    Ran::of(Command::new("openssl").args(openssl).current_dir(&folder.0)).expect(0, "");
    folder.ok("key import key.pem --performer srv --kid hsm --public-out hsm.pub");
    let helper = "while read -r line && test ! -e broken; do
        echo $line | openssl base64 -d -A > message
        openssl pkeyutl -sign -rawin -inkey key.pem -in message | openssl base64 -A; echo
    done";
    folder.write("helper", helper);
    let words = SIGN.replace("sign ", "sign --key hsm.pub --signer-command sh\thelper ");
    let mut session = Session::start(&folder, &words);
    assert_eq!(outcome(session.call(1)), "hsm");

    folder.write("broken", "");
    assert!(session.call(2)["result"].is_object());
    assert!(outcome(session.call(3)).contains("the tool was not called"));
    fs::remove_file(folder.path("broken")).unwrap();
    call_until(&mut session, "hsm");
    drop(session);
    assert_eq!(folder.reasons("signed"), ["ok"; 3]);

    folder.run(&words.replace("helper", "mistyped")).expect(2, "ended without an answer");
}
