//! Tracks the open connections, and chooses one to close when the server is full.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::sync::Notify;

/// A connection may be closed to make room only after the server has waited this long for its
/// client.
const GRACE: Duration = Duration::from_secs(1);

/// Marks a response as an event stream, and names its caller.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct StreamOwner(pub String);

/// A connection on which the server has no request to work on: it is idle, streams events, or
/// waits for its client to send or read more.
#[derive(Clone)]
struct Waiting {
    since: Instant,
    stream: Option<StreamOwner>,
}

#[derive(Default)]
pub(crate) struct Connection {
    waiting: Mutex<Option<Waiting>>,
    eviction: Notify,
}

impl Connection {
    pub fn waits(&self, stream: Option<StreamOwner>) {
        *self.waiting() = Some(Waiting { since: Instant::now(), stream });
    }

    fn works(&self) {
        *self.waiting() = None;
    }

    /// The connection counts as waiting until the whole of `body` has arrived.
    pub fn receives(self: &Arc<Self>, body: Incoming) -> WatchedBody {
        if body.is_end_stream() {
            self.works()
        } else {
            self.waits(None)
        }
        WatchedBody { body, connection: self.clone() }
    }

    pub async fn evicted(&self) {
        self.eviction.notified().await;
    }

    fn waiting(&self) -> MutexGuard<'_, Option<Waiting>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(crate) struct Connections(Vec<Weak<Connection>>);

impl Connections {
    pub fn open(&mut self) -> Arc<Connection> {
        let connection = Arc::new(Connection::default());
        connection.waits(None);
        self.0.retain(|it| it.strong_count() > 0);
        self.0.push(Arc::downgrade(&connection));
        connection
    }

    /// Tells one waiting connection to close, if any has waited long enough.
    pub fn evict_one(&self) {
        let open: Vec<_> = self.0.iter().filter_map(Weak::upgrade).collect();
        let waiting: Vec<_> = open.iter().map(|it| it.waiting().clone()).collect();
        if let Some(at) = eviction_candidate(&waiting, Instant::now()) {
            open[at].eviction.notify_one();
        }
    }
}

/// Each caller's streams are a group, and all other waiting connections are one more. The largest
/// group loses its oldest member, so that one client's excess costs others nothing.
fn eviction_candidate(connections: &[Option<Waiting>], now: Instant) -> Option<usize> {
    let waiting = connections.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)));
    let mut sizes = HashMap::<_, usize>::new();
    waiting.clone().for_each(|(_, it)| *sizes.entry(&it.stream).or_default() += 1);
    let (at, chosen) = waiting.max_by_key(|(_, it)| (sizes[&it.stream], now - it.since))?;
    (now - chosen.since >= GRACE).then_some(at)
}

pub(crate) struct WatchedBody {
    body: Incoming,
    connection: Arc<Connection>,
}

impl Body for WatchedBody {
    type Data = <Incoming as Body>::Data;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Self::Data>>>> {
        let frame = Pin::new(&mut self.body).poll_frame(context);
        if matches!(frame, Poll::Ready(None)) {
            self.connection.works();
        }
        frame
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

#[test]
fn the_oldest_of_the_largest_group_goes_but_never_a_new_or_working_one() {
    let start = Instant::now();
    let waiting = |second, caller: Option<&str>| {
        let stream = caller.map(|it| StreamOwner(it.into()));
        Some(Waiting { since: start + GRACE * second, stream })
    };
    let (modest, greedy) = (Some("modest"), Some("greedy"));
    let all = [None, waiting(0, modest), waiting(0, None), waiting(3, greedy), waiting(2, greedy)];
    assert_eq!(eviction_candidate(&all, start + GRACE * 3), Some(4));
    assert_eq!(eviction_candidate(&all, start + GRACE * 2), None);
    assert_eq!(eviction_candidate(&[None], start + GRACE), None);
}
