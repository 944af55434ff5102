//! Servers and clients that go past the log's limits, under a cap on memory.
#![cfg(target_os = "linux")]

use std::{
    io::{Read, Write},
    net::TcpStream,
    time::Duration,
};

use super::{
    site::{gzip, site},
    start_witness, with_witness,
};
use crate::log::journal;

const MIB: usize = 1 << 20;

#[test]
fn a_served_file_that_is_too_long_is_refused() {
    let folder = with_witness();
    journal(&folder, "day", 1);
    folder.ok("log add log day --key log.key");
    let fetch = "log fetch URL mirror --trust trust";
    for (words, name, line_bytes, bytes, status, complaint) in [
        (fetch, "/checkpoint", MIB, MIB + 1, 2, "over 1048576 bytes"),
        (fetch, "/tile/entries", MIB, 16 * MIB + 257, 2, "over 16777472 bytes"),
        (fetch, "/history", MIB + 1, MIB + 1, 2, "a line is too long"),
        (fetch, "/cosigned", 1 << 16, 17 * MIB, 2, "too long for the log's size"),
        (
            "log submit log --trust trust --witness URL",
            "/add",
            MIB,
            (64 << 10) + 1,
            1,
            "over 65536",
        ),
        ("key import URL/keys --performer p", "/keys", MIB, 4 * MIB + 1, 2, "over 4194304 bytes"),
    ] {
        let url = site(folder.path("log"), move |head, page| {
            if head.split(' ').nth(1).unwrap().starts_with(name) {
                (page.status, page.body) = (200, vec![b'x'; bytes]);
                page.body
                    .chunks_exact_mut(line_bytes)
                    .for_each(|line| line[line_bytes - 1] = b'\n');
                gzip(page);
            }
        });
        let ran = folder.capped(100, &words.replace("URL", &url));
        assert!(ran.status == status && ran.stderr.contains(complaint), "{name}: {ran:?}");
    }
}

#[test]
fn one_connection_too_many_waits_for_the_witness() {
    let folder = with_witness();
    let (_witness, url) = start_witness(&folder);
    let ask = || {
        let mut stream = TcpStream::connect(&url["http://".len()..]).unwrap();
        stream.write_all(b"GET / HTTP/1.1\r\nhost: w\r\n\r\n").unwrap();
        stream
    };
    let is_answered = |mut stream: &TcpStream| stream.read(&mut [0; 1024]).is_ok_and(|it| it > 0);
    let start = std::time::Instant::now();
    let open: Vec<_> = (0..256).map(|_| ask()).inspect(|it| assert!(is_answered(it))).collect();
    let last = ask();
    last.set_read_timeout(Some(Duration::from_millis(200))).unwrap();
    if is_answered(&last) {
        // The witness makes room by itself when it closes connections that were idle for 10 s.
        return assert!(start.elapsed() >= Duration::from_secs(10));
    }
    drop(open);
    last.set_read_timeout(None).unwrap();
    assert!(is_answered(&last));
}
