//! The receiver's decisions before it asks the store.

use std::sync::Arc;
use std::time::Duration;

use crate::candidate::{Candidate, Plan};
use crate::envelope::IdSource;
use crate::routes::Routes;
use crate::source::Gate;
use crate::time::millis;
use crate::{
    Admission, Entry, Error, Header, Headers, Inbox, Keys, Mode, Options, Rejection, Scheme,
    Secrets, Source, StoreError, Time, Verifier, keys, owner_token,
};

/// How long an adapter waits for a body to start, where it cannot tell that something else has
/// read it. It leaves time to answer before RolChat gives up.
pub const BODY_WAIT: Duration = Duration::from_secs(5);

/// Decides what to ask a store about a request. It does not hold the store or the handlers.
#[derive(Debug)]
pub struct Receiver {
    gate: Gate,
    verifier: Arc<Verifier>,
    pub(crate) options: Options,
    pub(crate) keys: Keys,
    pub(crate) routes: Routes,
}

impl Receiver {
    /// Makes a receiver. Those with the same `name` handle each event once between them.
    ///
    /// # Errors
    /// If a secret, the name or an option cannot be used.
    pub fn new(secrets: Secrets, name: &str, options: Options) -> Result<Self, Error> {
        let (verifier, gate) = (Verifier::new(secrets, &options)?.into(), Gate::new(&options)?);
        Ok(Self { gate, verifier, options, keys: Keys::new(name)?, routes: Routes::default() })
    }

    /// Routes a type of event, or `"*"` for the rest. Handlers are numbered from 0, in order.
    ///
    /// # Errors
    /// If the type is empty, is a pattern, or has a handler.
    pub fn on(&self, kind: &str) -> Result<usize, Error> {
        self.routes.add(kind)
    }

    /// Makes every check that needs no store. `body` is `None` if the raw bytes cannot be had.
    ///
    /// # Errors
    /// With the first check that fails.
    pub fn screen(
        &self,
        body: Option<&[u8]>,
        headers: Headers,
        source: Source<'_>,
        now: Time,
    ) -> Result<Candidate, Rejection> {
        self.gate.check(source, &headers)?;
        let body = body.ok_or(Rejection::BodyUnavailable)?;
        // An inbox's handlers may live in another process.
        if self.options.mode == Mode::Inline && self.routes.is_empty() {
            return Err(Rejection::NoHandlers);
        }
        let delivery = self.verifier.verify(body, headers, now)?;
        let nonce = (self.options.scheme == Scheme::Plugin)
            .then(|| delivery.headers.get(Header::Nonce))
            .transpose()
            .map_err(|fault| Rejection::MissingHeader(Header::Nonce, fault))?;
        let (envelope, id_source) =
            delivery.reader.read(body, &delivery.headers, delivery.timestamp())?;

        let event = keys::plain_or_digest(&envelope.id);
        let owner = owner_token().map_err(StoreError::new)?;
        let mut guards = Vec::with_capacity(2);
        if let Some(nonce) = nonce {
            // With the owner in it, the value tells a repeated store call from a repeated request.
            guards.push(self.guard(
                "nonce",
                &keys::plain_or_digest(nonce),
                [&event, " ", &owner].concat(),
            ));
        }
        if id_source == IdSource::Header {
            // Anyone who has seen this request could send it under a new id. Its MAC they cannot
            // change, so the MAC is bound to the first id that it comes with.
            guards.push(self.guard("mac", &delivery.signature.fingerprint(), event.to_string()));
        }

        let safe = self.keys.safe(&event, &owner);
        let (claim, plan) = match (self.options.mode, self.routes.find(&envelope.kind)) {
            (Mode::Inbox, _) => (safe, Plan::Queue(self.inbox().job(&envelope, body)?)),
            (Mode::Inline, None) => (safe, Plan::Ignore),
            (Mode::Inline, Some(handler)) => (
                self.keys.claimed(&event, &owner, millis(self.options.lease)),
                Plan::Handle { handler, completion: safe },
            ),
        };
        let has_nonce = nonce.is_some();
        Ok(Candidate {
            admission: Admission { guards, claim },
            envelope,
            plan,
            has_nonce,
            proof: delivery.proof,
        })
    }

    /// Its verifier, which holds the secrets.
    #[must_use]
    pub fn verifier(&self) -> &Arc<Verifier> {
        &self.verifier
    }

    /// Its options.
    #[must_use]
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Its keys.
    #[must_use]
    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    /// The rules of its inbox.
    #[must_use]
    pub fn inbox(&self) -> Inbox<'_> {
        Inbox(self)
    }

    fn guard(&self, kind: &str, id: &str, value: String) -> Entry {
        // A request stays fresh for twice the tolerance. The extra minute covers the last second
        // of that, and the difference between the clocks of receivers.
        let ttl_ms = 2 * millis(self.options.tolerance) + 60_000;
        Entry { key: self.keys.of(kind, id), value, ttl_ms }
    }
}
