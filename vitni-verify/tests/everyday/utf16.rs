//! Text files as Windows PowerShell saves them.

use crate::{Folder, log::with_log};

impl Folder {
    /// Rewrites a file as UTF-16 with a byte-order mark and CRLF.
    pub(crate) fn save_as_utf16(&self, name: &str, order: fn(u16) -> [u8; 2]) {
        let text = format!("\u{feff}{}", self.read(name).replace('\n', "\r\n"));
        self.write(name, text.encode_utf16().flat_map(order).collect::<Vec<_>>());
    }
}

#[test]
fn keys_trust_files_proofs_tokens_and_receipts_are_read_in_utf16() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let folder = with_log();
        folder.write("token", "sécret\n");
        folder.issue("r", "--token-file token");
        folder.ok("log add log r --key log.key");
        folder.write("proof", folder.ok("log prove log r"));
        for name in ["srv.key", "keys.json", "log.key", "trust", "proof", "token", "r"] {
            folder.save_as_utf16(name, order);
        }
        folder.run("check r --trust trust --proof proof --token-file token").expect(0, "level L2");
        folder.issue("another", "--parent r --corrects r");
        folder.ok("log add log another --key log.key");
    }
}

#[test]
fn content_in_utf16_is_hashed_as_the_bytes_that_it_is() {
    let folder = Folder::new();
    folder.write("data", "a");
    folder.write("r", folder.ok("issue --method local:x --input data --output out.json"));
    folder.save_as_utf16("data", u16::to_le_bytes);
    assert_eq!(folder.reasons("r --input data"), ["inputs_mismatch"]);
}
