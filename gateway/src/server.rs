//! Serving HTTP with deadlines, which axum's own server lacks. Without them, connections that never
//! finish a request would pile up until no other could be accepted.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use axum::http::StatusCode;
use axum::response::IntoResponse as _;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::{Service as _, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::time::timeout;

use crate::Problem;

/// For a request's headers, and again for the rest of it. The first also ends an idle connection, so
/// it is longer than the minute for which proxies usually keep one.
const PATIENCE: Duration = Duration::from_secs(75);

/// Serves until `stop` ends, and then gives the requests that are under way `grace` to finish.
pub async fn serve_http(
    mut listener: impl Listener<Addr: Clone + Sync + 'static>,
    routes: Router,
    stop: impl Future,
    grace: Duration,
) {
    let (mut stop, mut http, open) = (pin!(stop), http1::Builder::new(), GracefulShutdown::new());
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    loop {
        let (socket, peer) = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = &mut stop => break,
        };
        let routes = TowerToHyperService::new(routes.clone());
        let service = service_fn(move |mut request: Request<_>| {
            request.extensions_mut().insert(ConnectInfo(peer.clone()));
            let response = timeout(PATIENCE, routes.call(request));
            async { response.await.unwrap_or_else(|_| Ok::<_, Infallible>(late().into_response())) }
        });
        tokio::spawn(open.watch(http.serve_connection(TokioIo::new(socket), service)));
    }
    drop(listener);
    timeout(grace, open.shutdown()).await.ok();
}

fn late() -> Problem {
    Problem::new(StatusCode::REQUEST_TIMEOUT, "timeout", "the request took too long")
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _, DuplexStream};
    use tokio::time::Instant;

    use super::*;

    /// One connection in memory, since a paused clock would run ahead of a real socket.
    struct Once(Option<DuplexStream>);

    impl Listener for Once {
        type Io = DuplexStream;
        type Addr = ();

        async fn accept(&mut self) -> (DuplexStream, ()) {
            match self.0.take() {
                Some(stream) => (stream, ()),
                None => pending().await,
            }
        }

        fn local_addr(&self) -> std::io::Result<()> {
            Ok(())
        }
    }

    /// Gives the status of any answer, and the seconds until the server hangs up.
    async fn fall_silent_after(sent: &str) -> (Option<String>, u64) {
        let (mut client, server) = tokio::io::duplex(4096);
        let routes = Router::new().fallback(async |body: String| body);
        tokio::spawn(serve_http(Once(Some(server)), routes, pending::<()>(), Duration::ZERO));
        let (start, mut answer) = (Instant::now(), String::new());
        client.write_all(sent.as_bytes()).await.unwrap();
        timeout(PATIENCE * 10, client.read_to_string(&mut answer)).await.unwrap().unwrap();
        (answer.split(' ').nth(1).map(Into::into), start.elapsed().as_secs())
    }

    #[tokio::test(start_paused = true)]
    async fn a_connection_that_falls_silent_is_closed() {
        let head = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n";
        assert_eq!(fall_silent_after("").await, (None, 75));
        assert_eq!(fall_silent_after("POST / HTTP/1.1\r\nHo").await, (None, 75));
        assert_eq!(fall_silent_after(&format!("{head}{{")).await, (Some("408".into()), 75));
        assert_eq!(fall_silent_after(&format!("{head}{{}}")).await, (Some("200".into()), 75));
    }
}
