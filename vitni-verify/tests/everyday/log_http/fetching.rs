use std::{
    fs,
    sync::{Arc, Mutex},
};

use super::site::{Page, gzip, site};
use crate::log::{copy, journal, with_log};

#[test]
fn a_log_is_mirrored_from_servers_that_compress_or_serve_ranges_or_do_neither() {
    let (folder, ranges) = (with_log(), Arc::new(Mutex::new(0)));
    let counted = ranges.clone();
    let with_ranges = move |head: &str, page: &mut Page| {
        if let Some(range) = head.lines().find_map(|line| line.strip_prefix("range: bytes=")) {
            page.body.drain(..range.trim_end_matches('-').parse::<usize>().unwrap());
            page.status = 206;
            *counted.lock().unwrap() += 1;
        }
    };
    let log = folder.path("log");
    let urls = [
        site(log.clone(), |_, _| ()),
        site(log.clone(), |_, page| gzip(page)),
        site(log, with_ranges),
    ];
    for (count, said) in
        [(3, "the mirror is new"), (260, "it extends the mirror's size 3"), (0, "nothing is new")]
    {
        if count > 0 {
            journal(&folder, "day", count);
            folder.ok("log add log day --key log.key");
        }
        for (mirror, url) in urls.iter().enumerate() {
            let ran =
                folder.run(&format!("log fetch {url}/ {mirror} --trust trust")).expect(0, said);
            assert_eq!(
                (&*ran.stderr, folder.read(&format!("{mirror}/history"))),
                ("", folder.read("log/history"))
            );
            folder.ok(&format!("log check {mirror} --trust trust"));
        }
    }
    assert_eq!(*ranges.lock().unwrap(), 2);
}

#[test]
fn a_fork_is_exit_1_and_names_the_evidence() {
    let folder = with_log();
    copy(&folder.path("log"), &folder.path("fork"));
    for log in ["log", "fork"] {
        journal(&folder, "day", 2);
        folder.ok(&format!("log add {log} day --key log.key"));
    }
    let url = site(folder.path(""), |_, _| ());
    folder.ok(&format!("log fetch {url}/log mirror --trust trust"));
    let ran = folder.run(&format!("log fetch {url}/fork mirror --trust trust")).expect(1, "forked");
    let kept: Vec<_> = fs::read_dir(folder.path("mirror/forks")).unwrap().flatten().collect();
    assert!(
        kept.len() == 2
            && kept.iter().all(|it| ran.stdout.contains(it.file_name().to_str().unwrap()))
    );
}

#[test]
fn a_server_that_cannot_be_used_is_exit_2_and_no_secret_of_its_url_is_shown() {
    let folder = with_log();
    let honest = site(folder.path("log"), |_, _| ());
    let redirect = format!("location: {honest}/checkpoint?token=sesame\r\n");
    let with = |change: fn(&mut Page)| site(folder.path("log"), move |_, page| change(page));
    let servers = [
        (
            site(folder.path("log"), move |_, page| {
                (page.status, page.headers) = (302, redirect.clone())
            }),
            "plain http",
        ),
        (with(|page| page.status = 404), "404"),
        (with(|page| page.status = 500), "500"),
        (with(|page| page.body = "<html>".into()), "cannot read the checkpoint"),
        (
            with(|page| {
                page.body = vec![b' '; 2 << 20];
                gzip(page)
            }),
            "it is over",
        ),
        (honest.replace("http", "ftp"), "not a URL"),
    ];
    for (url, complaint) in servers {
        let url = url.replace("//", "//me:sesame@");
        let ran = folder.run(&format!("log fetch {url}/?token=sesame mirror --trust trust"));
        assert!(!ran.expect(2, complaint).stderr.contains("sesame"));
    }
}

#[test]
fn a_urls_password_and_query_go_with_every_request() {
    let folder = with_log();
    journal(&folder, "day", 2);
    folder.ok("log add log day --key log.key");
    let url = site(folder.path("log"), |head, page| {
        if !(head.contains("?token=1 ") && head.contains("authorization: basic")) {
            page.status = 401;
        }
    });
    folder.ok(&format!("log fetch {}?token=1 mirror --trust trust", url.replace("//", "//me:pw@")));
}

#[test]
fn a_rejection_says_when_the_log_was_published_without_its_history() {
    let folder = with_log();
    journal(&folder, "day", 1);
    folder.ok("log add log day --key log.key");
    fs::remove_file(folder.path("log/history")).unwrap();
    let url = site(folder.path("log"), |_, _| ());
    let ran = folder.run(&format!("log fetch {url} mirror --trust trust")).expect(0, "VALID");
    assert!(ran.stderr.contains("no `history`"));
    let audit = "audit day --trust trust --log mirror";
    folder.run(&format!("{audit} --witnesses 1")).expect(1, "no `cosigned` file");
    folder.ok("key revoke --performer srv --kid k1 --since 2020-01-01T00:00:00Z");
    folder.run(audit).expect(1, "no `history` file");
    folder.ok("key revoke --performer srv --kid k1");
    assert!(!folder.run(audit).expect(1, "revoked_key").stdout.contains("history"));
}
