//! Transports for an `rmcp` client that verify each result.
//!
//! They work on the bytes, since `rmcp`'s types drop the members that they do not know.

#[cfg(feature = "client-http")]
mod http;

use std::{io, process::Stdio, time::Duration};

use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::Transport,
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    process::{Child, Command},
    sync::mpsc,
    task::JoinSet,
    time::timeout,
};
use vitni::mcp::Channel;

use crate::{
    Checks, Gateway,
    channels::connection,
    frames::{Frame, Lines, as_line},
    gateway::{Core, Passed, Wait},
};

/// How many messages may wait in each direction.
const QUEUE: usize = 16;

/// How long a server has to exit once its stdin is closed.
const GRACE: Duration = Duration::from_secs(3);

impl Gateway<Checks> {
    /// Starts a server, and gives a transport to it. The server is killed when that is dropped.
    ///
    /// # Errors
    ///
    /// If it cannot be started.
    pub fn spawn(&self, mut server: Command) -> io::Result<Pipes> {
        server.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut child = server.spawn().map_err(|error| {
            let program = server.as_std().get_program().display();
            io::Error::new(error.kind(), format!("cannot start {program}: {error}"))
        })?;
        let pipes = child.stdout.take().zip(child.stdin.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Pipes { child: Some(child), ..self.pipes(pipes) })
    }

    /// A transport over a server's output and input, such as the halves of a socket.
    pub fn pipes(
        &self,
        (output, input): (
            impl AsyncRead + Send + Unpin + 'static,
            impl AsyncWrite + Send + Unpin + 'static,
        ),
    ) -> Pipes {
        let (outgoing, to_send) = mpsc::channel(QUEUE);
        let (received, incoming) = mpsc::channel(QUEUE);
        let link = Link { core: self.core.clone(), channel: connection() };
        let mut tasks = JoinSet::new();
        // Only the reader keeps the queue open, so that the client learns when the server has gone.
        tasks.spawn(link.clone().write(to_send, input, received.downgrade()));
        tasks.spawn(link.read(output, received));
        Pipes { outgoing: Some(outgoing), incoming, tasks, child: None }
    }
}

/// A transport for an `rmcp` client, from [`Gateway::spawn`] or [`Gateway::pipes`].
#[derive(Debug)]
pub struct Pipes {
    outgoing: Option<mpsc::Sender<Vec<u8>>>,
    incoming: mpsc::Receiver<ServerJsonRpcMessage>,
    tasks: JoinSet<()>,
    child: Option<Child>,
}

impl Transport<RoleClient> for Pipes {
    type Error = io::Error;

    fn send(
        &mut self,
        item: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let outgoing = self.outgoing.clone();
        async move {
            let outgoing = outgoing.ok_or(io::ErrorKind::NotConnected)?;
            Ok(outgoing
                .send(serde_json::to_vec(&item)?)
                .await
                .map_err(|_| io::ErrorKind::BrokenPipe)?)
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.outgoing = None;
        self.incoming.close();
        _ = timeout(GRACE, self.tasks.join_next()).await;
        if let Some(child) = &mut self.child
            && timeout(GRACE, child.wait()).await.is_err()
        {
            child.kill().await?;
        }
        Ok(())
    }
}

#[derive(Clone)]
struct Link {
    core: Core,
    channel: Channel,
}

impl Link {
    async fn write(
        self,
        mut messages: mpsc::Receiver<Vec<u8>>,
        mut server: impl AsyncWrite + Unpin,
        client: mpsc::WeakSender<ServerJsonRpcMessage>,
    ) {
        while let Some(message) = messages.recv().await {
            let frame = Frame::Whole(message);
            let step = self.core.client_sent(&frame, &self.channel, Wait::Elsewhere).await;
            let passed = Passed::new(frame, step);
            if let Some((reply, client)) = passed.back.zip(client.upgrade()) {
                self.deliver(reply.as_bytes(), &client).await;
            }
            if let Some(line) = passed.onward.map(as_line)
                && (server.write_all(&line).await.is_err() || server.flush().await.is_err())
            {
                return;
            }
        }
        _ = server.shutdown().await;
    }

    async fn read(
        self,
        mut server: impl AsyncRead + Unpin,
        client: mpsc::Sender<ServerJsonRpcMessage>,
    ) {
        let (mut lines, mut buffer) = (Lines::default(), vec![0; Lines::READ_BYTES]);
        loop {
            let length = server.read(&mut buffer).await.unwrap_or(0);
            let mut frames = lines.push(&buffer[..length]);
            frames.retain(|frame| !frame.is_blank());
            let passed = self.core.server_sent(frames, &self.channel, Wait::Elsewhere).await;
            for message in passed.into_iter().filter_map(|passed| passed.onward) {
                self.deliver(&message, &client).await;
            }
            if length == 0 {
                self.core.end(|relay, now| relay.close(Some(&self.channel.session), now)).await;
                return;
            }
        }
    }

    async fn deliver(&self, message: &[u8], client: &mpsc::Sender<ServerJsonRpcMessage>) {
        let messages = match message.trim_ascii_start() {
            [b'[', ..] => serde_json::from_slice(message),
            _ => serde_json::from_slice(message).map(|message| vec![message]),
        };
        match messages {
            Ok(messages) => {
                for message in messages {
                    _ = client.send(message).await;
                }
            }
            Err(error) => self.core.warn(format_args!("rmcp cannot read a message: {error}")),
        }
    }
}
