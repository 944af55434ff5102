//! `log witness`: the HTTP server of c2sp.org/tlog-witness.

use std::{convert::Infallible, io, path::PathBuf, sync::Arc, time::Duration};

use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::{Method, Request, Response, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{net::TcpListener, sync::Semaphore, task, time};
use vitni::log::MAX_PROOF_BYTES;
use vitni_store::{KeyPath, Witness, WitnessRefusal};

use super::flags::{read_trust, read_witness_key};
use crate::{
    cli::example,
    exit::{Exit, tell},
    listen::listen,
};

/// How long a client may take over a request's headers, and again over its body.
const PATIENCE: Duration = Duration::from_secs(10);

/// Further clients wait until a connection closes. With the limit on a body, this bounds memory.
const MAX_CONNECTIONS: usize = 256;

const TEXT: &str = "text/plain; charset=utf-8";

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify log witness --listen 7380 --key witness.key --trust trust.txt --state state"))]
pub(crate) struct Args {
    /// Serve HTTP here. A port alone means this machine only
    #[arg(long, value_name = "ADDR")]
    listen: String,
    /// The witness's private key file
    #[arg(long)]
    key: KeyPath,
    /// A file with the vkeys of the logs to witness, or a policy
    #[arg(long, value_name = "FILE")]
    trust: PathBuf,
    /// Where the witness remembers each log's last checkpoint; it is made the first time
    #[arg(long, value_name = "DIR")]
    state: PathBuf,
}

pub(super) fn run(args: Args) -> anyhow::Result<Exit> {
    let (key, trust) = (read_witness_key(&args.key)?, read_trust(&args.trust)?);
    let witness = Arc::new(Witness::open(&args.state, key, &trust)?);
    let listener = listen("--listen", &args.listen)?;
    listener.set_nonblocking(true)?;
    tell(format_args!("vitni: listening on http://{}", listener.local_addr()?));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async { serve(TcpListener::from_std(listener)?, witness).await })
}

async fn serve(listener: TcpListener, witness: Arc<Witness>) -> anyhow::Result<Exit> {
    let connections = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let permit = connections.clone().acquire_owned().await?;
        let Ok((stream, _)) = listener.accept().await else {
            // The process may be out of file handles, until some connection closes.
            time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let witness = witness.clone();
        tokio::spawn(async move {
            let service = service_fn(|request| async {
                Ok::<_, Infallible>(answer(witness.clone(), request).await)
            });
            let mut server = http1::Builder::new();
            server.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
            // A connection that fails concerns only its own client.
            _ = server.serve_connection(TokioIo::new(stream), service).await;
            drop(permit);
        });
    }
}

async fn answer(witness: Arc<Witness>, request: Request<Incoming>) -> Response<String> {
    let (head, body) = request.into_parts();
    let log = head.uri.path().strip_prefix('/').and_then(|it| it.strip_suffix("/checkpoint"));
    match (head.method, head.uri.path(), log.map(String::from)) {
        (Method::POST, "/add-checkpoint", _) => {
            match time::timeout(PATIENCE, Limited::new(body, MAX_PROOF_BYTES).collect()).await {
                Ok(Ok(body)) => on_disk(move || add_checkpoint(&witness, &body.to_bytes())).await,
                Ok(Err(error)) if error.is::<LengthLimitError>() => {
                    reply(413, "the request is too large")
                }
                Ok(Err(_)) => reply(400, "the request was cut short"),
                Err(_) => reply(408, "the request took too long"),
            }
        }
        (_, "/add-checkpoint", _) => reply(405, "add-checkpoint takes a POST"),
        (Method::GET, _, Some(log)) => on_disk(move || last_cosigned(&witness, &log)).await,
        _ => reply(404, "this witness serves POST /add-checkpoint"),
    }
}

/// Runs work that waits for the disk, without holding up other connections.
async fn on_disk(work: impl FnOnce() -> Response<String> + Send + 'static) -> Response<String> {
    task::spawn_blocking(work).await.unwrap_or_else(|error| failed(io::Error::from(error)))
}

fn add_checkpoint(witness: &Witness, body: &[u8]) -> Response<String> {
    match witness.add_checkpoint(body) {
        Ok(lines) => response(200, TEXT, lines),
        Err(WitnessRefusal::Conflict { size }) => {
            response(409, "text/x.tlog.size", format!("{size}\n"))
        }
        Err(WitnessRefusal::Failed(error)) => failed(error),
        Err(refusal) => {
            // The log really signed this checkpoint, so the witness's operator should hear of it.
            if let WitnessRefusal::Inconsistent { .. } = refusal {
                tracing::warn!("refused a request: {refusal}");
            }
            reply(refusal.status(), &refusal.to_string())
        }
    }
}

fn last_cosigned(witness: &Witness, origin_hash: &str) -> Response<String> {
    match witness.last_cosigned(origin_hash) {
        Ok(Some(checkpoint)) => response(200, TEXT, checkpoint.to_string()),
        Ok(None) => reply(404, "this witness has co-signed no checkpoint of that log"),
        Err(error) => failed(error),
    }
}

/// The cause names the witness's own files, so it goes to the operator and not to the client.
fn failed(cause: impl std::fmt::Display) -> Response<String> {
    tracing::warn!("{cause}");
    reply(500, "the witness cannot use its state")
}

fn reply(status: u16, sentence: &str) -> Response<String> {
    response(status, TEXT, format!("{sentence}\n"))
}

fn response(status: u16, content_type: &str, body: String) -> Response<String> {
    let response = Response::builder().status(status).header("content-type", content_type);
    response.body(body).expect("the status and the header are valid")
}
