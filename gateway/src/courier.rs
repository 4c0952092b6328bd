//! Makes one attempt over HTTP. It follows no redirect, and uses no proxy.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, fs, io};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Certificate, Client, ClientBuilder, RequestBuilder, redirect};
use rolchat_webhooks::Attempt;
use rolchat_webhooks_core::{USER_AGENT, parse_networks};
use url::{Host, Url};

use crate::address::{BLOCKED, Reach};
use crate::answer::cause;
use crate::{Answer, Config, Problem, Result};

/// Posts signed requests.
pub struct Courier {
    https: Route,
    http: Option<Route>,
}

/// A client, and where it may connect. With no reach, that is anywhere.
#[derive(Clone)]
struct Route(Client, Option<Reach>);

type Lookup = Arc<dyn Fn(String) -> BoxFuture<'static, io::Result<Vec<IpAddr>>> + Send + Sync>;

impl Courier {
    /// One that goes wherever it is told, for a command that a person runs.
    ///
    /// # Errors
    /// If the file of authorities cannot be used.
    pub fn unguarded(ca_file: Option<&Path>) -> Result<Self> {
        let route = Route(build(builder(ca_file)?)?, None);
        Ok(Self { https: route.clone(), http: Some(route) })
    }

    pub(crate) fn guarded(config: &Config) -> Result<Self> {
        let mut added = config.allowed_destinations.clone();
        added.extend(config.is_dev.then(|| "127.0.0.0/8 ::1".into()));
        let lookup: Lookup = Arc::new(|name| {
            Box::pin(async move {
                Ok(tokio::net::lookup_host((name, 0)).await?.map(|found| found.ip()).collect())
            })
        });
        let route = |reach| Route::guarded(reach, lookup.clone(), config.ca_file.as_deref());
        Ok(Self {
            https: route(Reach::Global(parse_networks("--allow-destination", &added)?))?,
            http: config.is_dev.then(|| route(Reach::Loopback)).transpose()?,
        })
    }

    /// Posts a body with RolChat's usual headers, and these.
    pub async fn post(
        &self,
        url: &str,
        headers: Vec<(&'static str, String)>,
        body: Bytes,
        timeout: Duration,
    ) -> Answer {
        match self.request(url) {
            Ok(request) => {
                let request = headers
                    .into_iter()
                    .fold(request, |request, (name, value)| request.header(name, value));
                Answer::to(request.header("Content-Type", "application/json").body(body), timeout)
                    .await
            }
            Err(problem) => Answer::none(Attempt::BlockedAddress, problem),
        }
    }

    /// Starts a POST. A name's addresses are checked later, when a connection is made.
    ///
    /// # Errors
    /// If this courier may not go there.
    pub fn request(&self, url: &str) -> Result<RequestBuilder> {
        let (url, Route(client, reach)) = self.route(url)?;
        // No resolver sees an address that is written out.
        if reach.as_ref().zip(address(&url)).is_some_and(|(reach, address)| !reach.allows(address))
        {
            return Err(refusal(BLOCKED));
        }
        Ok(client.post(url))
    }

    /// The scheme, host and port of a URL that has an allowed form.
    pub(crate) fn origin(&self, url: &str) -> Result<String> {
        Ok(self.route(url)?.0.origin().ascii_serialization())
    }

    fn route(&self, url: &str) -> Result<(Url, &Route)> {
        let url = Url::parse(url)
            .map_err(|_| refusal("must be a whole URL, such as https://example.com/webhooks"))?;
        let is_local = address(&url)
            .map_or(url.domain() == Some("localhost"), |it| Reach::Loopback.allows(it));
        let route = match (url.scheme(), &self.http) {
            ("https", _) => &self.https,
            ("http", Some(route)) if is_local || route.1.is_none() => route,
            _ if self.https.1.is_none() => {
                return Err(refusal("must start with https:// or http://"));
            }
            _ => {
                return Err(refusal(
                    "must start with https://; only --dev allows http://, and only to loopback",
                ));
            }
        };
        if route.1.is_some() && (!url.username().is_empty() || url.password().is_some()) {
            return Err(refusal(
                "must not hold a password, which would be stored as it is; check the signature instead",
            ));
        }
        Ok((url, route))
    }
}

fn refusal(problem: &str) -> Problem {
    Problem::invalid(format_args!("url: {problem}"))
}

/// The parser has turned every spelling of one, such as `0x7f.1`, into the address itself.
fn address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

impl Route {
    fn guarded(reach: Reach, lookup: Lookup, ca_file: Option<&Path>) -> Result<Self> {
        Ok(Self(build(builder(ca_file)?.dns_resolver(Guard(reach.clone(), lookup)))?, Some(reach)))
    }
}

fn builder(ca_file: Option<&Path>) -> Result<ClientBuilder> {
    #[allow(deprecated, reason = "the stores use ring too")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let read = |path: &Path| {
        let unusable = |cause: &dyn fmt::Display| {
            Problem::invalid(format_args!("--ca-file: {}: {cause}", path.display()))
        };
        let pem = fs::read(path).map_err(|error| unusable(&error))?;
        let found =
            Certificate::from_pem_bundle(pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&pem));
        found
            .ok()
            .filter(|found| !found.is_empty())
            .ok_or_else(|| unusable(&"it has no certificate in PEM"))
    };
    let builder =
        Client::builder().no_proxy().redirect(redirect::Policy::none()).http1_title_case_headers();
    Ok(builder
        .user_agent(USER_AGENT)
        .tls_certs_merge(ca_file.map(read).transpose()?.unwrap_or_default()))
}

fn build(builder: ClientBuilder) -> Result<Client> {
    builder
        .build()
        .map_err(|error| Problem::invalid(format_args!("TLS cannot be set up: {}", cause(&error))))
}

/// The client connects to the very addresses that this gives it, so a name cannot change in between.
struct Guard(Reach, Lookup);

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let (reach, found) = (self.0.clone(), self.1(name.as_str().into()));
        Box::pin(async move {
            let mut addresses = found.await?;
            addresses.retain(|address| reach.allows(*address));
            if addresses.is_empty() {
                return Err(BLOCKED.into());
            }
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use axum::Router;

    use super::*;

    /// Posts to a name that a fake resolver turns into `addresses`, all of them loopback, where a mock
    /// listens on the first. Gives the result, and how many lookups and requests there were.
    async fn post_by_name(allowed: &str, addresses: &'static [&str]) -> (Attempt, usize, usize) {
        let (lookups, requests) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://hooks.test:{}/", listener.local_addr().unwrap().port());
        let count = requests.clone();
        let mock =
            Router::new().fallback(async move || count.fetch_add(1, Ordering::SeqCst).to_string());
        tokio::spawn(axum::serve(listener, mock).into_future());

        let count = lookups.clone();
        let lookup: Lookup = Arc::new(move |_| {
            count.fetch_add(1, Ordering::SeqCst);
            Box::pin(async { Ok(addresses.iter().map(|text| text.parse().unwrap()).collect()) })
        });
        let reach = Reach::Global(parse_networks("", &[allowed.into()]).unwrap());
        let Route(client, _) = Route::guarded(reach, lookup, None).unwrap();
        let answer = Answer::to(client.post(url), Duration::from_secs(60)).await;
        (answer.result, lookups.load(Ordering::SeqCst), requests.load(Ordering::SeqCst))
    }

    #[tokio::test]
    async fn a_name_that_resolves_to_a_private_address_is_not_connected_to() {
        assert_eq!(
            post_by_name("", &["127.0.0.1", "::ffff:127.0.0.1"]).await,
            (Attempt::BlockedAddress, 1, 0)
        );
    }

    #[tokio::test]
    async fn a_name_is_looked_up_once_and_only_its_allowed_addresses_are_tried() {
        assert_eq!(post_by_name("127.0.0.1", &["127.0.0.1"]).await, (Attempt::Status(200), 1, 1));
        assert_eq!(
            post_by_name("127.0.0.2", &["127.0.0.1", "127.0.0.2"]).await,
            (Attempt::NetworkError, 1, 0)
        );
    }
}
