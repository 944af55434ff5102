//! A static web server whose replies a test can change.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::PathBuf,
    sync::Arc,
    thread,
};

pub(super) struct Page {
    pub(super) status: u16,
    pub(super) headers: String,
    pub(super) body: Vec<u8>,
}

pub(super) fn gzip(page: &mut Page) {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&page.body).unwrap();
    page.body = packed.finish().unwrap();
    page.headers += "content-encoding: gzip\r\n";
}

/// Serves a folder until the tests end, and returns its URL. `change` gets each request's head, in
/// lower case, and the reply that a plain server would give.
pub(super) fn site(
    folder: PathBuf,
    change: impl Fn(&str, &mut Page) + Send + Sync + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, shared) =
        (format!("http://{}", listener.local_addr().unwrap()), Arc::new((folder, change)));
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let shared = shared.clone();
            thread::spawn(move || {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: String =
                    lines.take_while(|line| !line.is_empty()).map(|line| line + "\n").collect();
                let path = head.split([' ', '?']).nth(1).unwrap_or("/");
                let file = fs::read(shared.0.join(&path[1..]));
                let status = if file.is_ok() { 200 } else { 404 };
                let mut page =
                    Page { status, headers: String::new(), body: file.unwrap_or_default() };
                shared.1(&head.to_lowercase(), &mut page);
                let Page { status, headers, body } = page;
                let head = format!(
                    "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n",
                    body.len()
                );
                _ = stream.write_all(&[head.as_bytes(), &body].concat());
            });
        }
    });
    url
}
