//! The sending side of the protocol, as a durable service. `docs/gateway.md` is its manual.
//!
//! An event goes from `api` into the `outbox`, which is one queue for each endpoint. `lanes` takes
//! it from there for an `attempt`, which has the [`Courier`] post it and records what came of that.

mod address;
mod answer;
mod api;
mod attempt;
mod audit;
mod config;
mod courier;
mod dead_letters;
mod lanes;
mod ledger;
mod mail;
mod metrics;
mod outbox;
mod plugin;
mod problem;
mod registry;
mod scribe;
mod server;
mod sweep;
mod vault;

pub use answer::Answer;
pub use config::{Config, InboundProvider, Smtp};
pub use courier::Courier;
pub use problem::Problem;
pub use server::serve_http;

use std::sync::Arc;
use std::time::SystemTime;

use axum::Router;
use rolchat_webhooks::Time;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::ledger::Ledger;

type Result<T> = std::result::Result<T, Problem>;

/// A gateway with its store open.
pub struct Gateway {
    config: Config,
    ledger: Ledger,
    registry: registry::Registry,
    courier: Courier,
    lanes: lanes::Lanes,
    mailer: Option<mail::Mailer>,
    metrics: metrics::Metrics,
    /// What must be finished before the process ends.
    tasks: TaskTracker,
    stopping: CancellationToken,
}

impl Gateway {
    /// Checks the configuration and the encryption key, and opens the store.
    ///
    /// # Errors
    /// If any of those cannot be used.
    pub async fn open(config: Config) -> Result<Arc<Self>> {
        config.check()?;
        let courier = Courier::guarded(&config)?;
        let mailer = config.smtp.as_ref().map(mail::Mailer::new).transpose()?;
        let ledger = Ledger::open(&config.store).await?;
        let registry =
            registry::Registry::open(ledger.clone(), config.encryption_key.as_deref()).await?;
        let (lanes, metrics, tasks, stopping) = Default::default();
        Ok(Arc::new(Self {
            config,
            ledger,
            registry,
            courier,
            lanes,
            mailer,
            metrics,
            tasks,
            stopping,
        }))
    }

    /// Makes the routes.
    ///
    /// # Errors
    /// If a provider is set up wrongly.
    pub fn routes(self: &Arc<Self>) -> Result<Router> {
        api::router(self)
    }

    /// Serves and delivers until `stop` ends, and then finishes the attempts that are under way.
    pub async fn serve(self: Arc<Self>, routes: Router, listener: TcpListener, stop: impl Future) {
        let stopping = self.stopping.clone().cancelled_owned();
        self.tasks.spawn(serve_http(listener, routes, stopping, lanes::LEASE));
        self.tasks.spawn(self.clone().watch_queues());
        self.tasks.spawn(self.clone().sweep_hourly());
        stop.await;
        self.stopping.cancel();
        self.tasks.close();
        // Whatever is cut off here is taken up again.
        tokio::time::timeout(lanes::LEASE, self.tasks.wait()).await.ok();
    }
}

fn now() -> Time {
    SystemTime::now().into()
}

const DAY: u64 = 86_400;
