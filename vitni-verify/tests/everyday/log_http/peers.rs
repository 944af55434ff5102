//! Other people's servers and writers, and a witness and a client in Python.

use std::{path::Path, process::Command};

use vitni::log::Entry;

use super::{serve, site::site, start_witness, with_witness};
use crate::{
    Folder, Ran,
    log::{journal, tlog_scales},
};

fn peer(folder: &Folder, words: &str) -> Command {
    python(folder, "peer.py", words)
}

fn python(folder: &Folder, script: &str, words: &str) -> Command {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut python = Command::new(root.join("../.tools/venv/bin/python"));
    python.arg(root.join("tests/everyday/log_http").join(script)).args(words.split(' '));
    python.current_dir(&folder.0);
    python
}

#[test]
#[ignore = "needs tlog-scales in .tools/venv"]
fn we_mirror_a_log_that_tlog_scales_wrote_from_pythons_web_server() {
    let folder = Folder::new();
    folder.issue("r", "--logged-required");
    folder.write("entry", Entry::of(folder.read("r").trim()).unwrap().to_bytes());
    folder.write("trust", tlog_scales(&folder, "write"));
    let (_server, url) = serve(&mut peer(&folder, "site"));
    folder.run(&format!("log fetch {url}/theirs mirror --trust trust")).expect(0, "at size 601");
    folder.ok("log check mirror --trust trust");
    assert_eq!(folder.ok("log prove mirror r"), folder.read("their.tlog-proof"));
}

#[test]
#[ignore = "needs tlog-scales in .tools/venv"]
fn tlog_scales_reads_our_mirror_and_verifies_our_witness() {
    let folder = with_witness();
    let ((_witness, witness), (_server, url)) =
        (start_witness(&folder), serve(&mut peer(&folder, "site")));
    std::fs::rename(folder.path("log"), folder.path("source")).unwrap();
    for count in [70, 200] {
        journal(&folder, "day", count);
        folder.ok("log add source day --key log.key");
        folder.ok(&format!("log submit source --trust trust --witness {witness}"));
        folder.ok(&format!("log fetch {url}/source log --trust trust"));
        if count == 70 {
            folder.write("saved", folder.read("log/checkpoint"));
        }
    }
    assert_eq!(tlog_scales(&folder, "read"), "270 entries, 3 signatures\n");
}

#[test]
#[ignore = "needs cryptography in .tools/venv"]
fn a_witness_in_python_co_signs_our_log() {
    let folder = with_witness();
    let (_witness, url) = serve(&mut peer(&folder, "witness"));
    folder.write("trust", folder.read("trust") + &folder.read("peer.vkey"));
    for count in [1, 2, 4, 250, 7] {
        journal(&folder, "day", count);
        folder.ok("log add log day --key log.key");
        // Without `cosigned`, the client has to learn the witness's size from a 409.
        if count == 250 {
            std::fs::remove_file(folder.path("log/cosigned")).unwrap();
        }
        folder.ok(&format!("log submit log --trust trust --witness {url}"));
        folder.ok("check day --trust trust --log log --witnesses 1");
    }
}

#[test]
#[ignore = "needs cryptography in .tools/venv"]
fn our_witness_co_signs_a_log_in_python() {
    let folder = with_witness();
    let vkey = Ran::of(&mut peer(&folder, "vkey")).expect(0, "").stdout;
    folder.write("w.vkey", folder.read("trust").lines().nth(2).unwrap());
    folder.write("trust", format!("log {vkey}quorum none\n"));
    let (_witness, url) = start_witness(&folder);
    Ran::of(&mut peer(&folder, &format!("client {url}")))
        .expect(0, "7 co-signatures, and the fork got 422");
}

#[test]
#[ignore = "needs cryptography in .tools/venv"]
fn https_needs_a_trusted_certificate_and_a_redirect_may_lead_to_https_but_not_from_it() {
    let folder = with_witness();
    journal(&folder, "day", 3);
    folder.ok("log add log day --key log.key");
    let plain = site(folder.path(""), |_, _| ());
    let (_server, secure) = serve(&mut python(&folder, "tls_site.py", &plain));
    let target = secure.clone();
    let upgrading = site(folder.path(""), move |head, page| {
        let path = head.split(' ').nth(1).unwrap();
        (page.status, page.headers) = (301, format!("location: {target}{path}\r\n"));
    });
    folder.run(&format!("log fetch {secure}/log mirror --trust trust")).expect(2, "certificate");
    let fetch = |url: String, mirror: &str| {
        let mut command = folder.command(&format!("log fetch {url}/log {mirror} --trust trust"));
        Ran::of(command.env("SSL_CERT_FILE", "site.pem"))
    };
    fetch(format!("{secure}/moved"), "a").expect(0, "at size 3");
    fetch(upgrading, "b").expect(0, "at size 3");
    fetch(format!("{secure}/plain"), "c").expect(2, "plain http");
}
