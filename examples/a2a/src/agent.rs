//! An agent that streams a poem a line at a time, with the receipt on the last.

use std::sync::Arc;

use a2a::{A2AError, Artifact, Part, StreamResponse, TaskArtifactUpdateEvent};
use a2a_server::{
    AgentExecutor, DefaultRequestHandler, ExecutorContext, InMemoryTaskStore, StaticAgentCard,
    agent_card::agent_card_router, jsonrpc::jsonrpc_router,
};
use anyhow::{Context, Result};
use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use serde_json::{Value, from_value, json};
use tokio::net::TcpListener;
use vitni::{Keyring, Performer, SigningKey, Timestamp, a2a::Job, json::Document};

use crate::client::Remote;

pub const SKILL: &str = "write";

#[derive(Clone)]
pub struct Agent {
    performer: Performer,
    helper: Option<Arc<Remote>>,
}

impl Agent {
    pub fn new(name: &str, helper: Option<Remote>) -> Self {
        Self {
            performer: Performer::new(name, "ed-1", SigningKey::generate()),
            helper: helper.map(Arc::new),
        }
    }

    /// Starts serving, with the key in the agent card, and gives the URL.
    pub async fn serve(self) -> Result<String> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let mut keys = Keyring::new();
        keys.trust(&self.performer)?;
        let extension: Value = serde_json::from_str(&vitni::a2a::card_extension(&keys))?;
        let card = from_value(json!({
            "name": self.performer.id(),
            "description": "Writes short poems",
            "version": "1",
            "supportedInterfaces": [{"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}],
            "capabilities": {"streaming": true, "extensions": [extension]},
            "defaultInputModes": ["text/plain"],
            "defaultOutputModes": ["text/plain"],
            "skills": [{"id": SKILL, "name": "Write", "description": "A poem on a topic", "tags": []}],
        }))?;
        let routes =
            jsonrpc_router(Arc::new(DefaultRequestHandler::new(self, InMemoryTaskStore::new())))
                .merge(agent_card_router(Arc::new(StaticAgentCard::new(card))));
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(url)
    }

    async fn write(self, context: ExecutorContext) -> Result<Vec<StreamResponse>> {
        let message = context.message.as_ref().context("there is no message")?;
        let topic = message.text().context("the message has no text")?;
        let mut job = Job::new(SKILL, &Document::serialize(message)?, Timestamp::now())?;

        let lines = match &self.helper {
            None => vec![format!("I sing of {topic},"), "signed and never lost.".into()],
            Some(helper) => {
                let started = self.performer.sign(job.work().start())?;
                let (lines, child) = helper.ask(topic, Some((&started).into())).await?;
                job.work().set_started(started).add_child(child);
                [vec![topic.to_uppercase()], lines].concat()
            }
        };
        job.work().add_tokens(40 * lines.len() as u64).add_usd_micros(600);

        let status = |state| json!({"taskId": context.task_id, "contextId": context.context_id, "status": {"state": state}});
        let mut events =
            vec![StreamResponse::StatusUpdate(from_value(status("TASK_STATE_WORKING"))?)];
        for (index, line) in lines.iter().enumerate() {
            let artifact: Artifact =
                from_value(json!({"artifactId": "poem", "parts": [Part::text(line)]}))?;
            let mut update = TaskArtifactUpdateEvent {
                task_id: context.task_id.clone(),
                context_id: context.context_id.clone(),
                artifact,
                append: Some(index > 0),
                last_chunk: Some(index + 1 == lines.len()),
                metadata: None,
            };
            if let Some(action) = job.chunk(&Document::serialize(&update)?, Timestamp::now())? {
                let members = job.metadata(&self.performer.sign(action)?).into_iter();
                let metadata = update.artifact.metadata.get_or_insert_default();
                metadata.extend(members.map(|(name, value)| (name.into(), value.into())));
            }
            events.push(StreamResponse::ArtifactUpdate(update));
        }
        events.push(StreamResponse::StatusUpdate(from_value(status("TASK_STATE_COMPLETED"))?));
        Ok(events)
    }
}

impl AgentExecutor for Agent {
    fn execute(
        &self,
        context: ExecutorContext,
    ) -> BoxStream<'static, Result<StreamResponse, A2AError>> {
        let events = |written: Result<Vec<_>>| match written {
            Ok(events) => stream::iter(events).map(Ok).boxed(),
            Err(error) => stream::iter([Err(A2AError::internal(error.to_string()))]).boxed(),
        };
        stream::once(self.clone().write(context)).flat_map(events).boxed()
    }

    fn cancel(&self, _: ExecutorContext) -> BoxStream<'static, Result<StreamResponse, A2AError>> {
        stream::empty().boxed()
    }
}
