use std::process::{Command, Stdio};

use crate::{Folder, Ran};

#[test]
fn a_key_is_never_overwritten_and_a_failure_leaves_nothing_behind() {
    let folder = Folder::new();
    let before = [folder.read("srv.key"), folder.read("keys.json")];
    folder.run("key new --performer other --out srv.key").expect(2, "never overwritten");
    folder.run("key new --performer srv --kid k1 --out new.key").expect(2, "never replaced");
    folder.run("key new --performer srv --out new.key --keys srv.key").expect(2, "private key");
    folder.run("key new --performer srv --out new.key --keys new.key").expect(2, "same file");
    folder.run("key rotate --performer srv --out srv.key").expect(2, "never overwritten");
    assert_eq!([folder.read("srv.key"), folder.read("keys.json")], before);
    assert!(!folder.path("new.key").exists());
}

#[cfg(unix)]
#[test]
fn a_key_is_private_and_a_keyring_keeps_its_mode_and_its_link() {
    use std::{fs, os::unix::fs::PermissionsExt};

    let folder = Folder::new();
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!(mode("srv.key"), 0o600);
    fs::set_permissions(folder.path("keys.json"), fs::Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("keys.json", folder.path("link.json")).unwrap();
    folder.ok("key revoke --performer srv --kid k1 --keys link.json");
    assert!(folder.read("keys.json").contains("revoked"));
    assert_eq!(mode("keys.json"), 0o640);
}

#[test]
fn commands_at_the_same_time_lose_no_key() {
    let folder = Folder::new();
    let start = |n| {
        folder
            .command(&format!("key new --performer p{n} --out {n}.key --keys new.json"))
            .stdout(Stdio::null())
            .spawn()
    };
    let children: Vec<_> = (0..24).map(|n| start(n).unwrap()).collect();
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(vitni_store::read_keyring(folder.path("new.json")).unwrap().iter().count(), 24);
}

#[test]
fn rotating_keeps_earlier_receipts_and_ends_the_old_key_after_the_overlap() {
    let folder = Folder::new();
    folder.issue("before", "");
    folder
        .run("key rotate --performer srv --out 2.key")
        .expect(0, "The key k1 is valid for receipts dated up to");
    folder.issue("during", "");
    folder.ok("key rotate --performer srv --out 3.key --overlap 0 --alg es256");
    std::thread::sleep(std::time::Duration::from_millis(2));
    folder.issue("after", "");
    folder.issue("new", "--key 3.key");
    assert_eq!(folder.reasons("before during after new"), ["ok", "ok", "key_out_of_window", "ok"]);
    folder.run("check before").expect(0, "goes by the performer's own clock");
    assert!(!folder.read("keys.json").contains("not_before"));
    folder.run("key rotate --performer nobody --out 4.key").expect(2, "key list");
}

#[test]
fn revoking_fails_all_receipts_and_importing_does_not_undo_it() {
    let folder = Folder::new();
    folder.issue("r", "");
    folder.write("old.json", folder.read("keys.json"));
    folder.ok("key revoke --performer srv --kid k1");
    assert!(!folder.read("keys.json").contains("revoked_at"));
    folder.run("key import old.json --performer srv").expect(0, "which is revoked");
    assert_eq!(folder.reasons("r"), ["revoked_key"]);

    folder
        .run("key revoke --performer srv --kid k1 --since 9999-01-01T00:00:00Z")
        .expect(2, "future");
    folder.ok("key revoke --performer srv --kid k1 --since 2020-01-01T00:00:00Z");
    folder.run("key list").expect(0, "revoked since 2020-01-01 00:00:00 UTC");
    folder.run("key revoke --performer srv --kid k9").expect(2, "no key called");
}

#[test]
fn importing_takes_one_performer_and_all_of_its_keys_or_none() {
    let folder = Folder::new();
    for (performer, kid) in [("srv", "k0"), ("srv", "k1"), ("shop", "s"), ("bank", "b")] {
        folder.ok(&format!(
            "key new --performer {performer} --kid {kid} --out {kid}.key --keys theirs.json"
        ));
    }
    folder.run("key import theirs.json --performer srv").expect(2, "never replaced");
    folder.ok("key import theirs.json --performer shop");
    let keyring = vitni_store::read_keyring(folder.path("keys.json")).unwrap();
    assert!(keyring.iter().map(|(_, kid, _)| kid).eq(["s", "k1"]));
    folder
        .run("key import theirs.json --performer bank --out b2.key")
        .expect(2, "holds no private key");
}

#[test]
fn importing_says_which_keys_it_left_out_and_does_not_give_their_ids_to_others() {
    let folder = Folder::new();
    let with = |name: &str, value: &str, kid: &str| {
        let mut jwk = folder.performer().public_key().to_jwk();
        (jwk[name], jwk["kid"]) = (value.into(), kid.into());
        jwk
    };
    let set = [with("x", "AAAA", "bad"), with("use", "enc", "enc"), with("use", "sig", "good")];
    folder.write("set.json", serde_json::json!({"keys": set}).to_string());
    folder.run("key import set.json --performer p --kid bad").expect(2, "not 32 bytes");
    folder.run("key import set.json --performer p --kid enc").expect(2, "not for signing");
    let ran = folder.run("key import set.json --performer p").expect(0, "Added the key good of p");
    assert!(ran.stdout.lines().count() == 1 && ran.stderr.matches("Left out").count() == 2);
}

#[test]
fn a_bare_public_key_is_not_taken_for_a_seed() {
    let folder = Folder::new();
    folder.write("public", folder.performer().public_key().to_jwk()["x"].as_str().unwrap());
    folder
        .run("key import public --performer other")
        .expect(2, "either a private seed or a public key");
}

#[test]
fn a_key_file_is_neither_journalled_into_nor_published_with_a_log() {
    let folder = Folder::new();
    let before = folder.read("srv.key");
    folder.run("proxy sign --journal srv.key -- true").expect(2, "not a journal");
    std::fs::create_dir(folder.path("site")).unwrap();
    folder.write("site/srv.key", &before);
    folder.run("log init site --origin example.org --out log.key").expect(2, "other files");
    assert_eq!(folder.read("srv.key"), before);
}

#[test]
fn a_new_key_goes_neither_into_a_log_nor_to_stdout() {
    let folder = crate::log::with_log();
    std::fs::create_dir(folder.path("log/keys")).unwrap();
    for words in ["key new --performer p", "log witness-key --name w", "log init new --origin o"] {
        folder.run(&format!("{words} --out log/keys/new.key")).expect(2, "inside a log's folder");
        folder.run(&format!("{words} --out -")).expect(2, "never printed");
    }
    assert!(!folder.path("log/keys/new.key").exists() && !folder.path("-").exists());
    folder.run("key list --keys log.key").expect(2, "Keep that file secret");
}

#[test]
fn a_key_given_in_place_of_its_path_is_never_repeated() {
    let folder = crate::log::with_log();
    let (hex, long) = ("9d61b19deffd5a60".repeat(4), "9d61".repeat(2000));
    let pem = "-----BEGIN PRIVATE KEY-----\n9d61\n-----END PRIVATE KEY-----";
    for key in [&hex, &long, pem, r#"{"kty":"OKP","d":"9d61"}"#, "/9d61/9d61", "9d61.key"] {
        let is_withheld = |command: &mut Command| {
            let ran = Ran::of(command).expect(2, "not repeated");
            assert!(!format!("{ran:?}").contains("9d61"), "{command:?} {ran:?}");
        };
        for words in [
            "issue --method local:x --input in.json --started --key",
            "proxy sign --listen 0 --upstream http://127.0.0.1:1 --log log --log-key",
            "key list --keys",
            "key import --performer p",
            "log add log --key",
            "log cosign log --trust trust --state state --key",
            "key list",
        ] {
            is_withheld(folder.command(words).arg(key));
        }
        is_withheld(folder.command("run unit").arg(format!("--key={key}")));
        is_withheld(folder.command("proxy sign").arg(format!("--key {key}")));
        is_withheld(folder.command("run unit").env("VITNI_KEY", key));
        is_withheld(folder.command("check in.json").env("VITNI_KEYS", key));
        let help = Ran::of(folder.command("check --help").env("VITNI_KEYS", key));
        assert!(!help.expect(0, "VITNI_KEYS").stdout.contains("9d61"));
    }
    folder.run("key list --perfomer srv").expect(2, "'--perfomer'");
}

#[test]
fn a_value_that_looks_like_a_key_is_an_ordinary_value() {
    let folder = Folder::new();
    let hash = "47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=";
    folder.issue("r", &format!("--rail-ref {hash} --requester {hash}"));
    folder.run("show r").expect(0, hash);
    folder.run(&format!("check {hash}")).expect(2, hash);
}

/// Sends a signal to each command that writes a private key, at moments spread over its run.
#[cfg(unix)]
fn interrupt_commands(signal: rustix::process::Signal) -> Folder {
    const MOMENTS: u32 = 25;
    let folder = Folder::new();
    for words in [
        "key new --performer srv --kid new-N --out new-N.key",
        "key rotate --performer srv --kid rotate-N --out rotate-N.key",
        "key import srv.key --performer srv --kid import-N --out import-N.key",
        "log init log-N --origin log --out log-N.key",
        "log witness-key --name witness --out witness-N.key",
    ] {
        let start = std::time::Instant::now();
        folder.ok(&words.replace('N', "whole"));
        let whole = start.elapsed();
        for moment in 0..MOMENTS {
            let mut command = folder.command(&words.replace('N', &moment.to_string()));
            let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(whole * moment / MOMENTS);
            rustix::process::kill_process(rustix::process::Pid::from_child(&child), signal)
                .unwrap();
            child.wait().unwrap();
        }
    }
    folder
}

/// The name of each file that holds a private key.
#[cfg(unix)]
fn private_keys(folder: &Folder) -> Vec<String> {
    let files =
        std::fs::read_dir(&folder.0).unwrap().flatten().filter(|file| file.path().is_file());
    let names = files.map(|file| file.file_name().into_string().unwrap());
    let is_private = |text: String| text.contains(r#""d":"#) || text.contains("PRIVATE+KEY");
    names.filter(|name| name != "srv.key" && is_private(folder.read(name))).collect()
}

#[cfg(unix)]
#[test]
fn a_killed_command_leaves_no_private_key_but_the_one_that_was_asked_for() {
    let folder = interrupt_commands(rustix::process::Signal::KILL);
    let names = private_keys(&folder);
    assert!(names.len() >= 5 && names.iter().all(|name| name.ends_with(".key")), "{names:?}");
    for (_, kid, _) in vitni_store::read_keyring(folder.path("keys.json")).unwrap().iter() {
        assert!(kid == "k1" || vitni_store::read_key(folder.path(&format!("{kid}.key"))).is_ok());
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_command_leaves_no_private_key_without_its_keyring_entry_or_its_log() {
    let folder = interrupt_commands(rustix::process::Signal::TERM);
    let keyring = vitni_store::read_keyring(folder.path("keys.json")).unwrap();
    for name in private_keys(&folder) {
        let name = name.strip_suffix(".key").unwrap();
        let has_log = folder.path(name).join("checkpoint").exists();
        assert!(has_log || name.starts_with("witness") || keyring.get("srv", name).is_some());
    }
}

#[test]
fn revoking_names_another_performer_who_has_the_same_key() {
    let folder = Folder::new();
    folder.write("public", folder.performer().public_key().to_jwk().to_string());
    folder.ok("key import public --performer twin --kid t1");
    folder.run("key revoke --performer srv --kid k1").expect(0, "still trusted as t1 of twin");
    assert!(!folder.ok("key revoke --performer twin --kid t1").contains("still trusted"));
}

#[test]
fn listing_a_misspelt_performer_is_an_error() {
    Folder::new().run("key list --performer svr").expect(2, "no key for the performer");
}

#[test]
fn an_unset_variable_does_not_become_a_name_in_the_keyring() {
    let folder = Folder::new();
    for words in ["key import srv.key --performer=", "key import srv.key --performer srv --kid="] {
        folder.run(words).expect(2, "a value is required");
    }
}
