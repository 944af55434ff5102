use vitni::Hash;

use super::{exchange, site::site, start_witness, with_witness};
use crate::log::journal;

#[test]
fn one_witness_serves_two_logs_and_one_that_fails_is_named() {
    let folder = with_witness();
    let second = folder.ok("log init second --origin example.com/second --out second.key");
    folder.write("trust", folder.read("trust") + &second);
    let (_witness, url) = start_witness(&folder);
    let broken = site(folder.path("log"), |_, page| page.status = 503);
    for (log, count) in [("log", 3), ("second", 1), ("log", 2)] {
        journal(&folder, "day", count);
        folder.ok(&format!("log add {log} day --key {log}.key"));
        let ran = folder
            .run(&format!("log submit {log} --trust trust --witness {broken} --witness {url}"));
        let said = ran.expect(1, "\u{2014} w ").stderr;
        assert!(
            said.contains(&format!("at {broken} did not")) && said.contains("1 of 2"),
            "{said}"
        );
        folder.ok(&format!("check day --trust trust --log {log} --witnesses 1"));
    }
    folder.ok(&format!("log submit log --trust trust --witness {url}/"));
}

#[test]
fn the_witness_answers_as_the_specification_says() {
    let folder = with_witness();
    let (_witness, url) = start_witness(&folder);
    let hex: String =
        Hash::of("example.com/log").digest().iter().map(|it| format!("{it:02x}")).collect();
    let latest = || exchange(&url, &format!("GET /{hex}/checkpoint"), "").unwrap();
    assert!(latest().starts_with("HTTP/1.1 404"));
    journal(&folder, "day", 3);
    folder.ok("log add log day --key log.key");

    let body = format!("old 0\n\n{}", folder.read("log/checkpoint"));
    let reply =
        exchange(&url, "POST /add-checkpoint", &format!("{body}\u{2014} x AAAAAAAA\n")).unwrap();
    let line = reply.split_once("\r\n\r\n").unwrap().1;
    assert!(
        reply.starts_with("HTTP/1.1 200")
            && line.starts_with("\u{2014} w ")
            && line.lines().count() == 1
    );
    assert!(latest().ends_with(&format!("\r\n\r\n{}{line}", folder.read("log/checkpoint"))));

    let conflict = exchange(&url, "POST /add-checkpoint", &body).unwrap();
    assert!(
        conflict.contains("content-type: text/x.tlog.size\r\n")
            && conflict.ends_with("\r\n\r\n3\n")
    );
    let too_large = "x".repeat(vitni::log::MAX_PROOF_BYTES + 1);
    for (request, body, status) in [
        ("POST /add-checkpoint", &*body, 409),
        ("POST /add-checkpoint", "old", 400),
        ("POST /add-checkpoint", &too_large, 413),
        ("GET /add-checkpoint", "", 405),
        ("GET /../log/checkpoint", "", 404),
    ] {
        assert!(
            exchange(&url, request, body).unwrap().starts_with(&format!("HTTP/1.1 {status}")),
            "{status}"
        );
    }
}

#[test]
fn a_policys_quorum_is_demanded_and_its_unusable_key_is_a_warning() {
    let folder = with_witness();
    let trust = folder.read("trust");
    let [log, clock, witness] = trust.lines().collect::<Vec<_>>()[..] else { panic!("{trust}") };
    let witnesses =
        format!("witness w {witness}\nwitness q q+00000000+BgE=\ngroup g any w q\nquorum g\n");
    folder.write("policy", format!("log {log}\nlog {clock}\n{witnesses}"));
    folder.write("witnesses", witnesses);
    journal(&folder, "day", 1);
    folder.ok("log add log day --key log.key");
    let ran = folder.run("check day --trust policy --log log").expect(1, "quorum");
    assert!(ran.stderr.contains("policy, line 4: the key is skipped"), "{ran:?}");

    let (_witness, url) = start_witness(&folder);
    folder.ok(&format!("log submit log --trust witnesses --witness {url}"));
    journal(&folder, "later", 1);
    folder.ok("log add log later --key log.key");
    folder.run("check day --trust policy --log log").expect(0, "witnessed by");
    folder.run("log prove log day --trust policy").expect(0, "\u{2014} w ");
    folder.ok("log check log --trust policy");
}

#[test]
#[cfg(unix)]
fn the_signing_proxy_has_its_log_witnessed_while_another_witness_hangs() {
    use std::{
        io::{BufRead, BufReader, Write},
        process::Stdio,
        sync::{Arc, RwLock},
        thread,
        time::Duration,
    };

    let folder = with_witness();
    let (_witness, url) = start_witness(&folder);
    let gate = Arc::new(RwLock::new(()));
    let (closed, waiting) = (gate.write().unwrap(), gate.clone());
    let hanging = site(folder.path("log"), move |_, _| drop(waiting.read()));
    folder.write(
        "server.sh",
        r#"read call; echo '{"jsonrpc":"2.0","id":1,"result":{"content":[]}}'; read more"#,
    );
    let mut command = folder.command(&format!(
        "proxy sign --journal journal --log log --log-key log.key --trust trust --witness {url} --witness {hanging} --witness-every 1s -- sh server.sh"
    ));
    let mut proxy = super::Running(
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap(),
    );
    let call = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ping"}}"#;
    writeln!(proxy.0.stdin.as_ref().unwrap(), "{call}").unwrap();
    let reply = BufReader::new(proxy.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(reply.contains("dev.vitni/proof"), "{reply}");
    drop(closed);
    let is_witnessed = |_| {
        thread::sleep(Duration::from_millis(200));
        folder.run("check journal --trust trust --log log --witnesses 1").status == 0
    };
    assert!((0..600).any(is_witnessed));
}
