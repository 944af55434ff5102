//! Keys that are published at a URL.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

use crate::Folder;

/// Serves a folder's files on this machine, and counts the requests.
pub(crate) struct Site {
    pub(crate) url: String,
    pub(crate) requests: Arc<AtomicUsize>,
}

impl Site {
    pub(crate) fn of(folder: &Folder) -> Self {
        let (listener, root) = (TcpListener::bind("127.0.0.1:0").unwrap(), folder.path(""));
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(AtomicUsize::new(0));
        let counted = requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let name = head[0].split([' ', '?']).nth(1).unwrap();
                let (status, body) =
                    fs::read(root.join(&name[1..])).map_or((404, vec![]), |it| (200, it));
                counted.fetch_add(1, SeqCst);
                let length = body.len();
                let head = format!(
                    "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n"
                );
                _ = stream.write_all(&[head.as_bytes(), &body].concat());
            }
        });
        Self { url, requests }
    }
}

#[test]
fn keys_are_imported_from_a_url_by_the_rules_for_a_file() {
    let (vendor, customer) = (Folder::new(), Folder::new());
    let site = Site::of(&vendor);
    let import = |name: &str| {
        customer.run(&format!("key import {}/{name} --performer srv --keys theirs.json", site.url))
    };
    import("keys.json").expect(0, "Added the key k1 of srv");
    customer.ok("key revoke --performer srv --kid k1 --keys theirs.json");
    import("keys.json").expect(0, "which is revoked");
    assert_eq!(site.requests.load(SeqCst), 2);

    import("srv.key").expect(2, "publishes a private key");
    assert!(!import("absent?token=hunter2").expect(2, "404").stderr.contains("hunter2"));
    vendor.write("large", " ".repeat(4 << 20) + &vendor.read("keys.json"));
    import("large").expect(2, "the reply is over");
}

/// The check is on the URL alone, and comes before any connection.
#[test]
fn plain_http_is_only_for_addresses_that_are_plainly_this_machine() {
    let folder = Folder::new();
    let site = Site::of(&folder);
    // This address reaches the site too, but is not one of the loopback addresses.
    let url = site.url.replace("127.0.0.1", "[::ffff:127.0.0.1]");
    folder.run(&format!("key import {url}/keys.json --performer srv")).expect(2, "use https");
    assert_eq!(site.requests.load(SeqCst), 0);
}
