//! Listening, connections and their limits, and stopping.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::Request;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use serde_json::json;
use tallybook_app::OsEntropy;
use tallybook_domain::access;
use tallybook_domain::{Error, Result};
use tallybook_ports::Entropy;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutStream;

use crate::app::{App, Config};
use crate::connections::{Connection, Connections};
use crate::{api, auth, events, guard, head, panel, refusal, sign_in};

const CONNECTIONS_MAX: u32 = 512;
/// How often a full server looks for a connection that can give way.
const ROOM_POLL: Duration = Duration::from_millis(100);
const HEAD_BYTES_MAX: usize = 64 << 10;
/// How long a request's head may take to arrive, on a new connection or an idle one.
const HEAD_WAIT: Duration = Duration::from_secs(20);
/// How long a client may take to accept more of its response.
const WRITE_WAIT: Duration = Duration::from_secs(30);
/// How long requests under way get to finish, once the server is told to stop.
const STOP_WAIT: Duration = Duration::from_secs(5);

/// Where a server is, once it listens.
pub struct Server {
    /// Scheme, host and port.
    pub url: String,
    /// The link that signs a browser in. Its token is valid until the server stops.
    pub link: String,
}

impl Server {
    /// Serves until SIGTERM or SIGINT. It blocks, on a runtime of its own.
    pub fn run(mut config: Config, listening: impl FnOnce(Self)) -> Result<()> {
        let asked = config.listen;
        let failed = |error: io::Error| {
            Error::invalid(format!("cannot listen on {asked}: {error}"))
                .hint("Choose another address with `--listen`; port 0 takes any free one.")
                .caused_by(error)
        };
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let listener = runtime.block_on(TcpListener::bind(asked)).map_err(failed)?;
        let stop = runtime.block_on(async { shutdown_signal() }).map_err(failed)?;
        config.listen = listener.local_addr().map_err(failed)?;
        let (url, token) = (url_of(config.listen), access::secret(OsEntropy.seed()));
        let (app, writers) =
            runtime.block_on(async { App::start(config, &token) }).map_err(failed)?;
        listening(Self { link: format!("{url}{}?token={token}", sign_in::PATH), url });
        app.log.clone().during(|| {
            runtime.block_on(serve(app, listener, stop));
            runtime.shutdown_timeout(Duration::from_secs(1));
            writers.into_iter().for_each(|thread| drop(thread.join()));
        });
        Ok(())
    }
}

/// A server on every address is reached on loopback too.
fn url_of(address: SocketAddr) -> String {
    match address {
        _ if !address.ip().is_unspecified() => format!("http://{address}"),
        SocketAddr::V4(_) => format!("http://127.0.0.1:{}", address.port()),
        SocketAddr::V6(_) => format!("http://[::1]:{}", address.port()),
    }
}

fn router(app: &App) -> Router {
    panel::routes()
        .route(head::PATH, get(head::current))
        .route_layer(from_fn_with_state(app.clone(), auth::authenticate_panel))
        .route(sign_in::PATH, get(sign_in::open).post(sign_in::submit))
        .merge(api::routes())
        .fallback(refusal::unknown_route)
        .method_not_allowed_fallback(refusal::other_method)
        .layer(from_fn_with_state(app.clone(), guard::guard))
        .with_state(app.clone())
}

async fn serve(app: App, listener: TcpListener, stop: impl Future<Output = ()>) {
    let (router, slots) = (router(&app), Arc::new(Semaphore::new(CONNECTIONS_MAX as usize)));
    let mut connections = Connections::default();
    let accept = async {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let slot = make_room(&slots, &connections).await;
                    let served =
                        connection(app.clone(), router.clone(), stream, connections.open());
                    tokio::spawn(async move { (served.await, slot).0 });
                }
                // An error such as too many open files goes away as connections close.
                Err(error) => {
                    app.log.line(&json!({"notice": format!("cannot accept: {error}")}));
                    connections.evict_one();
                    sleep(ROOM_POLL).await;
                }
            }
        }
    };
    tokio::select! {
        () = accept => {}
        () = events::watch_head(app.clone()) => {}
        () = stop => {}
    }
    drop(listener);
    app.stopping.send_replace(true);
    let _ = timeout(STOP_WAIT, slots.acquire_many(CONNECTIONS_MAX)).await;
}

/// Takes a slot, for which an idle or stalled connection is closed if need be.
async fn make_room(slots: &Arc<Semaphore>, connections: &Connections) -> OwnedSemaphorePermit {
    loop {
        if slots.available_permits() == 0 {
            connections.evict_one();
        }
        if let Ok(slot) = timeout(ROOM_POLL, slots.clone().acquire_owned()).await {
            return slot.expect("it is never closed");
        }
    }
}

async fn connection(app: App, router: Router, stream: TcpStream, state: Arc<Connection>) {
    let router = TowerToHyperService::new(router);
    let service = service_fn(|request: Request<Incoming>| {
        let (answer, state) =
            (router.call(request.map(|body| state.receives(body))), state.clone());
        async move { answer.await.inspect(|response| state.waits(response.extensions().get().cloned())) }
    });
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(WRITE_WAIT));
    let mut served = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_WAIT)
            .max_buf_size(HEAD_BYTES_MAX)
            .serve_connection(TokioIo::new(Box::pin(stream)), service)
    );
    tokio::select! {
        _ = served.as_mut() => return,
        () = state.evicted() => return,
        () = app.stopped() => served.as_mut().graceful_shutdown(),
    }
    let _ = served.await;
}

/// The signals are caught from the call on, not from the first poll.
#[cfg(unix)]
fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
