//! Makes up a quarter of receipts to try `audit`, `list` and `bundle` on, in the current folder:
//! compressed daily journals in `quarter/`, the calls' content in `kept/`, and `keys.json`.
//!
//! `cargo run --example quarter [REQUESTS_A_DAY]`. Every run gives the same receipts, so anyone can
//! work out the private keys. Never trust them for anything else.

use std::{collections::BTreeMap, fs, io::Write, path::Path};

use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use vitni::{
    Action, Cause, Cost, Hash, Keyring, Performer, SigningKey, Stamp, Status, Timestamp,
    content::Kept, keys::Algorithm, members::Binding, signing::SignedReceipt,
};

const DAY_MILLIS: i64 = 86_400_000;
const CUSTOMERS: [&str; 5] = ["acme", "globex", "acme", "initech", "globex"];
const TOPICS: [&str; 4] = ["steel tariffs", "freight rates", "battery patents", "port delays"];

#[allow(dead_code, reason = "the guide's test calls `make` alone")]
fn main() -> Result<()> {
    let requests = std::env::args().nth(1).map_or(Ok(12), |number| number.parse())?;
    make(Path::new("."), requests)
}

/// Writes October to December 2026 into `folder`.
pub(crate) fn make(folder: &Path, requests_a_day: i64) -> Result<()> {
    let start = "2026-10-01T00:00:00Z".parse::<Timestamp>()?.unix_millis();
    let mut world = World { folder, now: start, draws: 0, journals: BTreeMap::new() };
    fs::create_dir_all(folder.join("kept"))?;
    for request in 0..92 * requests_a_day {
        // The last request of each day begins just before midnight, and ends after it.
        world.now = world.now.max(start + (request + 1) * DAY_MILLIS / requests_a_day - 2);
        world.request()?;
    }
    let mut keyring = Keyring::new();
    for journal in world.journals.into_values() {
        keyring.trust(&journal.performer)?;
        journal.file.map(|(_, file)| file.finish()).transpose()?;
    }
    Ok(fs::write(folder.join("keys.json"), keyring.to_json())?)
}

struct World<'a> {
    folder: &'a Path,
    now: i64,
    draws: u64,
    journals: BTreeMap<&'static str, Journal>,
}

struct Journal {
    performer: Performer,
    last: Option<Hash>,
    /// The day that is being written, and its file.
    file: Option<(String, GzEncoder<fs::File>)>,
}

impl World<'_> {
    /// A customer searches, or asks the planner, which searches and has the result summarized.
    fn request(&mut self) -> Result<()> {
        let (customer, topic) = (CUSTOMERS[self.draw(5) as usize], TOPICS[self.draw(4) as usize]);
        if self.draw(3) == 0 {
            let search = self.call("web_search", topic, 5_000)?.requester(customer);
            return self.sign("search", search).map(drop);
        }
        let arguments =
            self.keep(Kept::inputs(Binding::Mcp, json!({"topic": topic}).to_string().as_bytes())?)?;
        let started = Action::started("mcp:research".parse()?, arguments.hash).requester(customer);
        let started = self.sign("planner", started)?;
        let mut children = Vec::new();
        for (performer, tool, price) in
            [("search", "web_search", 5_000), ("writer", "summarize", 90_000)]
        {
            let call = self.call(tool, topic, price)?.requester("planner").parent(&started);
            children.push(self.sign(performer, call)?.id());
        }
        let finished = self.call("research", topic, 250_000)?.requester(customer);
        self.sign("planner", finished.finishes(&started, children)).map(drop)
    }

    /// One call in thirty times out, and is charged all the same.
    fn call(&mut self, tool: &str, topic: &str, price: u64) -> Result<Action> {
        let has_failed = self.draw(30) == 0;
        let text =
            if has_failed { "Timed out.".into() } else { format!("Three sources on {topic}.") };
        let arguments = json!({"topic": topic}).to_string();
        let result =
            json!({"content": [{"type": "text", "text": text}], "isError": has_failed}).to_string();
        self.keep(Kept::inputs(Binding::Mcp, arguments.as_bytes())?)?;
        self.keep(Kept::outputs(Binding::Mcp, result.as_bytes())?)?;
        let size = 1 + self.draw(4);
        let cost = Cost::new(price / 100 * size, price * size, 200 + self.draw(900));
        let action = Action::mcp(tool, &arguments, &result)?.cost(cost);
        Ok(if has_failed { action.status(Status::Failed(Cause::Timeout)) } else { action })
    }

    fn keep(&self, kept: Kept) -> Result<Kept> {
        let path = self.folder.join("kept").join(kept.hash.hash.to_string());
        if !path.exists() {
            fs::write(path, &kept.bytes)?;
        }
        Ok(kept)
    }

    fn sign(&mut self, performer: &'static str, action: Action) -> Result<SignedReceipt> {
        self.now += 1;
        let ts = Timestamp::from_unix_millis(self.now).context("the quarter is out of range")?;
        if !self.journals.contains_key(performer) {
            let key = SigningKey::from_secret(Algorithm::EdDsa, Hash::of(performer).digest())?;
            let performer_with_key = Performer::new(performer, "2026-q4", key);
            self.journals.insert(
                performer,
                Journal { performer: performer_with_key, last: None, file: None },
            );
        }
        let journal = self.journals.get_mut(performer).context("the journal was just added")?;
        let stamp = Stamp { ts, nonce: *Hash::of(self.now.to_le_bytes()).digest() };
        let signed = journal.performer.sign_at(action.previous(journal.last), stamp)?;
        journal.last = Some(signed.id());

        let day = &ts.to_string()[.."2026-10-01".len()];
        journal.file.take_if(|(open, _)| open != day).map(|(_, file)| file.finish()).transpose()?;
        let (_, file) = match &mut journal.file {
            Some(open) => open,
            closed => {
                let folder = self.folder.join("quarter").join(performer);
                fs::create_dir_all(&folder)?;
                let file = fs::File::create(folder.join(format!("{day}.jsonl.gz")))?;
                closed.insert((day.into(), GzEncoder::new(file, Compression::default())))
            }
        };
        writeln!(file, "{signed}")?;
        Ok(signed)
    }

    /// A number below `bound` that looks random.
    fn draw(&mut self, bound: u64) -> u64 {
        self.draws += 1;
        let digest = *Hash::of(self.draws.to_le_bytes()).digest();
        u64::from(u16::from_le_bytes([digest[0], digest[1]])) % bound
    }
}
