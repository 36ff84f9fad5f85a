//! The HTTP API: a listener, and the service behind it.
//!
//! A request passes `connection`, `origin` and `guard`, in that order, on its way to a
//! route, and its reply leaves through `relay`. A reply to a reader of some namespaces first
//! passes `conceal`.

mod access;
mod body;
mod conceal;
mod connection;
mod drawing;
mod guard;
mod in_process;
mod listener;
mod origin;
mod page;
mod params;
mod problem;
mod relay;
mod reload;
mod reviews;
mod routes;
mod scope;
mod streams;
mod tls;
mod tokens;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use parking_lot::RwLock;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use self::access::Access;
use self::access::Policy;
use self::guard::Guard;
pub use self::in_process::InProcess;
use self::problem::Refusal;
pub use self::scope::Scope;
use self::streams::Streams;
pub use self::tokens::NewToken;
use wakegraph_service::Admission;
use wakegraph_service::{Error, Service};

/// The budget for bodies other than events, apart so that a flood of those holds up no result.
const CONTROL_BUDGET: u32 = 8 << 20;
/// How long the requests in progress get to be answered when their service goes.
const ANSWER_GRACE: Duration = Duration::from_secs(20);

/// What every route can reach.
#[derive(Clone)]
struct Api {
    service: Service,
    stop: CancellationToken,
    control_admission: Admission,
    streams: Streams,
}

/// The time with one service, or with none.
#[derive(Clone)]
struct Term {
    router: Router,
    unanswered: TaskTracker,
    /// Cancelled when the service is detached. No reply holds on to it after that.
    over: CancellationToken,
    /// Ends subscriptions, polls and uploads.
    stop: CancellationToken,
}

/// What every connection can reach.
struct Shared {
    policy: Policy,
    /// Only requests hold on to a term, so an open connection keeps no service alive.
    term: RwLock<Term>,
    stop: CancellationToken,
}

/// Answers HTTP/1.1 and HTTP/2 on a socket, until it is stopped or dropped.
///
/// Without a [`Service`] it stands by: `/healthz` is 200, and all else is 503.
pub struct Server {
    shared: Arc<Shared>,
    listening: JoinSet<()>,
}

impl Server {
    /// Starts to stand by. It fails on a bad file in `access`, and where strangers could reach a
    /// service that asks for no token.
    ///
    /// Once `stop` is cancelled it ends subscriptions and long polls, answers the requests in
    /// progress, and drops the clients that do not read.
    pub fn start(
        listener: TcpListener,
        access: &Access,
        stop: CancellationToken,
    ) -> Result<Self, Error> {
        Ok(Self::new(&listener, access, stop)?.listen(listener))
    }

    fn new(
        listener: &TcpListener,
        access: &Access,
        stop: CancellationToken,
    ) -> Result<Self, Error> {
        let address = listener.local_addr();
        let address = address.map_err(|error| Error::Internal(format!("no address: {error}")))?;
        let policy = Policy::load(access, address)?;
        let shared = Arc::new(Shared { policy, term: RwLock::new(Term::standby()), stop });
        Ok(Self { shared, listening: JoinSet::new() })
    }

    fn listen(mut self, listener: TcpListener) -> Self {
        self.listening.spawn(listener::run(listener, self.shared.clone()));
        self
    }

    /// Puts the API of `service` on the socket.
    pub fn attach(&self, service: Service) {
        let Shared { policy, term, stop } = &*self.shared;
        let stop = stop.child_token();
        let control_admission = Admission::new(CONTROL_BUDGET);
        let streams = Streams::new(policy.connections);
        let mut guarded = routes::all();
        let (tokens, reviews) = (policy.tokens.clone(), policy.reviews.clone());
        if tokens.is_some() || reviews.is_some() {
            let guard = Guard { tokens, reviews, service: service.clone() };
            guarded = guarded.layer(from_fn_with_state(guard, guard::check));
        }
        // The page's files are public: it is the page that asks for a token.
        let api = Api { service, stop: stop.clone(), control_admission, streams };
        *term.write() =
            Term::new(routes::counted(guarded.merge(page::routes())).with_state(api), stop);
    }

    /// Goes back to standing by: ends the service's streams, and lets go of it once the requests
    /// in progress are answered.
    pub async fn detach(&self) {
        let term = std::mem::replace(&mut *self.shared.term.write(), Term::standby());
        term.stop.cancel();
        term.unanswered.close();
        timeout(ANSWER_GRACE, term.unanswered.wait()).await.ok();
        term.over.cancel();
    }

    /// Waits until it has stopped. Call [`Service::shutdown`] afterwards.
    pub async fn stopped(&mut self) {
        self.listening.join_next().await;
    }
}

impl Term {
    fn new(router: Router, stop: CancellationToken) -> Self {
        Self { router, unanswered: TaskTracker::default(), over: CancellationToken::new(), stop }
    }

    fn standby() -> Self {
        let refuse = async |request: Request| {
            let detail = "this replica is standing by or still loading; try again, or try another";
            body::refuse(request, Refusal::new(StatusCode::SERVICE_UNAVAILABLE, detail))
        };
        let router = Router::new().route("/healthz", get("ok\n")).fallback(refuse);
        Self::new(router, CancellationToken::new())
    }
}

/// Runs a [`Server`] for one service on a loopback address, with no tokens, until it has stopped.
pub async fn serve(
    service: Service,
    listener: TcpListener,
    stop: CancellationToken,
) -> io::Result<()> {
    let server = Server::new(&listener, &Access::default(), stop).map_err(io::Error::other)?;
    // Attached first, so that a client that is already waiting meets no standby.
    server.attach(service);
    server.listen(listener).stopped().await;
    Ok(())
}
