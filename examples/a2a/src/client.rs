//! Asks an agent, and verifies what it streams back.

use std::path::Path;

use a2a::{Message, Part, Role, SendMessageRequest};
use a2a_client::{A2AClient, A2AClientFactory, Transport, agent_card::AgentCardResolver};
use anyhow::{Context, Result};
use futures::{TryStreamExt, lock::Mutex};
use vitni::{
    Hash, Keyring, Parent, Timestamp, Verifier,
    a2a::{Checker, Checking},
    json::Document,
    keys::ImportedKey,
    members::PARENT_MEMBER,
};
use vitni_store::Journal;

use crate::agent::SKILL;

pub struct Remote {
    client: A2AClient<Box<dyn Transport>>,
    checker: Mutex<Checker>,
    journal: Journal,
}

impl Remote {
    /// Reads the agent's card, and trusts the keys in it. That is safe only because we started the
    /// agent: otherwise a person imports them, with `vitni-verify key import`.
    pub async fn meet(name: &str, url: &str, keys: &mut Keyring, journal: &Path) -> Result<Self> {
        let card = AgentCardResolver::new(None).resolve(url).await?;
        for key in ImportedKey::read_all(&serde_json::to_vec(&card)?, name)? {
            keys.add(name, &key.kid.context("a key has no id")?, key.public_key, key.validity)?;
        }
        Ok(Self {
            client: A2AClientFactory::builder().build().create_from_card(&card).await?,
            checker: Checker::new(Checking::new(Verifier::new(keys.clone()), name)).into(),
            journal: Journal::open(journal)?,
        })
    }

    /// The lines of a poem on `topic`, and the id of their receipt.
    pub async fn ask(&self, topic: &str, parent: Option<Parent>) -> Result<(Vec<String>, Hash)> {
        let mut message = Message::new(Role::User, vec![Part::text(topic)]);
        if let Some(parent) = parent {
            message.metadata =
                Some([(PARENT_MEMBER.into(), serde_json::from_str(&parent.to_json())?)].into());
        }
        let mut checker = self.checker.lock().await;
        let mut sent = checker.sent(SKILL, &Document::serialize(&message)?, Timestamp::now())?;

        let request =
            SendMessageRequest { message, configuration: None, metadata: None, tenant: None };
        let mut events = self.client.send_streaming_message(&request).await?;
        let (mut lines, mut receipt) = (Vec::new(), None);
        while let Some(event) = events.try_next().await? {
            for accepted in
                checker.event(&mut sent, &Document::serialize(&event)?, Timestamp::now())?
            {
                self.journal.append_all(&accepted.journal_lines)?;
                receipt = Some(accepted.verified.id);
                let texts = accepted.parts.iter().filter_map(|part| part["text"].as_str());
                lines.extend(texts.map(String::from));
            }
        }
        // This fails if the agent also streamed lines that no receipt covers.
        sent.finish()?;
        Ok((lines, receipt.context("no receipt came")?))
    }
}
