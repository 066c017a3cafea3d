//! The HTTP server, on a thread of its own. It never touches the world: it passes requests to the game, and waits.

mod guard;
mod page;
mod respond;

use std::net::{SocketAddr, TcpListener};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;
use std::{io, thread};

use guard::Guard;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::sync::{Semaphore, oneshot};

use crate::request::{Outcome, Reply, Request};

/// Further connections are closed at once. A browser uses six.
const MAX_CONNECTIONS: usize = 32;
/// How long a connection has to send the head of a request, and then its body.
const SENDING_TIME: Duration = Duration::from_secs(5);
const MAX_HEAD: usize = 16 << 10;

/// A request on its way to the game. The sender is closed if the browser has stopped waiting.
pub(crate) type Asked = (Request, oneshot::Sender<Outcome<Reply>>);

/// What all connections share.
struct Shared {
    guard: Guard,
    game: mpsc::SyncSender<Asked>,
    visits: Arc<AtomicUsize>,
}

/// The game's end.
pub(crate) struct Server {
    pub(crate) url: String,
    pub(crate) requests: mpsc::Receiver<Asked>,
    /// How many pages are open, and requests waiting.
    visits: Arc<AtomicUsize>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    /// Listens on the first of `addresses` that is free.
    pub(crate) fn start(addresses: &[SocketAddr]) -> io::Result<Self> {
        let listener = TcpListener::bind(addresses)?;
        listener.set_nonblocking(true)?;
        let guard = Guard::new(listener.local_addr()?)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let ((game, requests), (stop, stopped)) =
            (mpsc::sync_channel(MAX_CONNECTIONS), oneshot::channel());
        let (url, visits) = (guard.url(), Arc::new(AtomicUsize::new(0)));
        runtime.spawn(accept(listener, Arc::new(Shared { guard, game, visits: visits.clone() })));
        let thread = thread::Builder::new().name("ecs-inspector".into());
        let thread = thread.spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Self { url, requests, visits, running: Some((stop, thread)) })
    }

    #[inline]
    pub(crate) fn has_visitor(&self) -> bool {
        self.visits.load(Relaxed) != 0
    }
}

/// Closes the port and every connection.
impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

async fn accept(listener: tokio::net::TcpListener, shared: Arc<Shared>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(SENDING_TIME).max_buf_size(MAX_HEAD);
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // The process may be out of file handles, which trying again at once would not mend.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let Ok(place) = places.clone().try_acquire_owned() else { continue };
        _ = stream.set_nodelay(true);
        let shared = shared.clone();
        let service = service_fn(move |request| respond::to(request, shared.clone()));
        let connection = http.serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move {
            _ = connection.await;
            drop(place);
        });
    }
}
