//! The journal, and the content that is kept beside it.

use std::{collections::BTreeSet, fs, path::PathBuf, thread};

use tempfile::TempDir;
use vitni::{
    Action, Expect, Keyring, Performer, Receipt, SigningKey, Verifier, content::ContentHash,
    members::Binding,
};
use vitni_store::{ContentDir, Journal, LogKey, LogWriter};

fn scratch() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    (folder, path)
}

fn performer() -> Performer {
    Performer::new("srv", "ed-1", SigningKey::generate())
}

fn receipt() -> String {
    performer().sign(Action::local("greet", "in", "out").unwrap()).unwrap().into()
}

#[test]
fn many_threads_on_two_handles_lose_no_line() {
    let (_folder, path) = scratch();
    let journals = [Journal::open(&path).unwrap(), Journal::open(&path).unwrap()];
    let line = |writer: usize, turn: usize| format!("{writer}-{turn}-{}", "x".repeat(5000));
    thread::scope(|scope| {
        for writer in 0..32 {
            let journal = &journals[writer % 2];
            scope.spawn(move || (0..5).for_each(|n| journal.append(&line(writer, n)).unwrap()));
        }
    });
    let text = fs::read_to_string(&path).unwrap();
    let wanted: BTreeSet<_> = (0..160).map(|n| line(n / 5, n % 5)).collect();
    assert_eq!(text.lines().count(), 160);
    assert_eq!(text.lines().map(String::from).collect::<BTreeSet<_>>(), wanted);
}

#[test]
fn a_half_written_line_is_set_aside() {
    let signed = receipt();
    for cut in [1, 40, signed.len() - 87, signed.len() - 86, signed.len() - 2, signed.len() - 1] {
        for before in [String::new(), format!("{signed}\n")] {
            let (_folder, path) = scratch();
            let journal = Journal::open(&path).unwrap();
            fs::write(&path, format!("{before}{}", &signed[..cut])).unwrap();
            journal.append("next").unwrap();
            assert_eq!(fs::read_to_string(&path).unwrap(), format!("{before}next\n"));
            let torn = fs::read_to_string(path.with_extension("torn")).unwrap();
            assert_eq!(torn, format!("{}\n", &signed[..cut]));
        }
    }
}

#[test]
fn a_whole_last_line_without_its_end_stays() {
    let signed = receipt();
    for last in [format!(r#"{{"signed_receipt":"{signed}"}}"#), format!("\u{feff}{signed}"), signed]
    {
        let (_folder, path) = scratch();
        fs::write(&path, &last).unwrap();
        Journal::open(&path).unwrap().append("next").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), format!("{last}\nnext\n"));
        assert!(!path.with_extension("torn").exists());
    }
}

#[test]
fn a_journal_is_continued_whatever_ends_its_lines() {
    let (first, last) = (receipt(), receipt());
    for end in ["\n", "\r\n", "\r"] {
        let ((_folder, path), saved) = (scratch(), format!("{first}{end}{last}{end}"));
        fs::write(&path, &saved).unwrap();
        let journal = Journal::open(&path).unwrap();
        assert_eq!(journal.last_id().unwrap(), Some(Receipt::read_unverified(&last).unwrap().id));
        journal.append("next").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), saved + "next\n");
    }
}

#[test]
fn another_kind_of_file_is_refused_and_left_as_it_was() {
    let key = performer().to_key_file();
    for other in [key.as_str(), "{\n  \"token\": \"eyJhbGciOi\"\n}", "notes"] {
        let (_folder, path) = scratch();
        fs::write(&path, other).unwrap();
        assert!(Journal::open(&path).unwrap_err().to_string().contains("is not a journal"));
        assert_eq!(fs::read_to_string(&path).unwrap(), other);
    }
    assert!(Journal::open(scratch().0.path()).is_err());
}

#[test]
fn a_journal_is_known_however_it_was_saved_or_cut() {
    let saved = format!("\u{feff}\r\ndamaged\r\n{}\r\n", receipt());
    for journal in ["", "\n", "\0\0\0", "e", r#"{"pro"#, &saved] {
        let (_folder, path) = scratch();
        fs::write(&path, journal).unwrap();
        Journal::open(&path).unwrap();
    }
}

#[test]
fn catching_up_reads_only_what_is_new_unless_the_journal_was_replaced() {
    let (folder, path) = scratch();
    let (log, key) = (folder.path().join("log"), LogKey::generate("example.com/log").unwrap());
    LogWriter::create(&log, &key, folder.path().join("key")).unwrap();
    let (log, journal) = (LogWriter::open(log, key).unwrap(), Journal::open(&path).unwrap());
    let catch_up = |text: &str| {
        fs::write(&path, text).unwrap();
        log.catch_up_with(&journal).unwrap()
    };
    let lines = |count| (0..count).map(|_| receipt() + "\n").collect::<String>();
    let (old, new) = (lines(3), lines(2));
    assert_eq!(catch_up(&(lines(1) + &old + &new[..50])), 4);
    // The first line is swapped for one that the log lacks, to show that it is not read.
    assert_eq!(catch_up(&[lines(1), old, new].concat()), 2);
    assert_eq!([catch_up(&lines(7)), catch_up(&lines(1))], [7, 1]);
}

#[test]
fn a_line_with_a_break_is_refused() {
    let (_folder, path) = scratch();
    assert!(Journal::open(&path).unwrap().append_all(&["one", "two\nthree"]).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "");
}

#[test]
fn a_journal_that_was_renamed_starts_afresh() {
    let (_folder, path) = scratch();
    let journal = Journal::open(&path).unwrap();
    journal.append("old").unwrap();
    fs::rename(&path, path.with_extension("1")).unwrap();
    journal.append("new").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "new\n");
}

#[test]
fn a_failed_write_names_the_journal_and_does_not_spoil_the_next() {
    let (_folder, path) = scratch();
    let journal = Journal::open(&path).unwrap();
    fs::remove_file(&path).unwrap();
    fs::create_dir(&path).unwrap();
    let error = journal.append("lost").unwrap_err().to_string();
    assert!(error.starts_with(&format!("cannot write the journal {}", path.display())), "{error}");
    fs::remove_dir(&path).unwrap();
    journal.append("next").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "next\n");
}

#[test]
fn contents_that_share_a_rounded_hash_are_kept_apart() {
    let (_folder, path) = scratch();
    let kept = ContentDir::create(&path).unwrap();
    let (performer, mut keyring) = (performer(), Keyring::new());
    keyring.trust(&performer).unwrap();
    let calls = [r#"{"id":9007199254740992}"#, r#"{"id":9007199254740993}"#];
    for arguments in calls.iter().cycle().take(4) {
        let hash = ContentHash::of_inputs(Binding::Mcp, *arguments).unwrap();
        kept.keep(hash, arguments.as_bytes()).unwrap();
    }
    assert_eq!(fs::read_dir(&path).unwrap().count(), 2);
    let verifier = Verifier::new(keyring);
    for arguments in calls {
        let signed = performer.sign(Action::mcp("get", arguments, "{}").unwrap()).unwrap();
        let verified = verifier.verify(&signed, &Expect::any().content_in(&kept)).unwrap();
        assert!(verified.inputs_matched().is_some());
    }
}

#[cfg(unix)]
#[test]
fn kept_content_is_private() {
    use std::os::unix::fs::PermissionsExt;

    let (_folder, path) = scratch();
    let hash = vitni::Hash::of("secret");
    ContentDir::create(&path).unwrap().keep(hash, b"secret").unwrap();
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!([path.join(hash.to_string()), path].map(mode), [0o600, 0o700]);
}

#[test]
fn signers_that_share_a_journal_make_one_chain_across_blank_and_damaged_lines() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal");
    let performer = vitni::Performer::new("srv", "k", vitni::SigningKey::generate());
    let sign = || {
        let action = vitni::Action::local("step", "in", "out").unwrap();
        Journal::open(&path).unwrap().sign(&performer, action).unwrap()
    };
    let first = sign();
    std::fs::write(&path, format!("{first}\r\n\neyJ damaged\n")).unwrap();
    std::thread::scope(|scope| (0..20).for_each(|_| _ = scope.spawn(sign)));

    let mut previous = None;
    let text = std::fs::read_to_string(&path).unwrap();
    let receipts = text.lines().filter_map(|line| vitni::Receipt::read_unverified(line).ok());
    let linked = receipts.filter(|it| it.ext.previous == Some(previous.replace(it.id)));
    assert_eq!(linked.count(), 21);
    assert_eq!(Journal::open(&path).unwrap().last_id().unwrap(), previous);
}
