//! Whole-body HTTP on loopback, on a runtime of the sandbox's own.

use std::io;
use std::sync::LazyLock;
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::HeaderMap;
use hyper::body::{Bytes, Incoming};
use hyper_util::client::legacy::{Client, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::task::{AbortHandle, JoinSet};

use crate::error::{AwsError, Result};

pub(crate) type Request = hyper::Request<Bytes>;
pub(crate) type Response = hyper::Response<Bytes>;

pub(crate) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(2).thread_name("sandbox").enable_all().build().expect("threads can be started")
});

static CLIENT: LazyLock<Client<HttpConnector, Full<Bytes>>> = LazyLock::new(|| {
    let mut connector = HttpConnector::new();
    connector.set_nodelay(true);
    // Shorter than any emulator's keep-alive, so that a request never meets a closing connection.
    let idle = Duration::from_secs(2);
    Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).pool_idle_timeout(idle).build(connector)
});

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

pub(crate) fn request(method: &str, path: &str, headers: &[(&str, &str)], body: String) -> Result<Request> {
    let builder = hyper::Request::builder().method(method).uri(path);
    let builder = headers.iter().fold(builder, |builder, (name, value)| builder.header(*name, *value));
    builder.body(body.into()).map_err(AwsError::broken)
}

/// Sends a request to a loopback port, blocking.
pub(crate) fn send(port: u16, mut request: Request) -> Result<Response> {
    let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
    *request.uri_mut() = format!("http://127.0.0.1:{port}{path}").parse().map_err(AwsError::broken)?;
    RUNTIME.block_on(async {
        let response = CLIENT.request(request.map(Full::new)).await;
        let (mut head, body) = response.map_err(|error| AwsError::broken(format!("{error:?}")))?.into_parts();
        head.headers.remove("connection");
        head.headers.remove("transfer-encoding");
        Ok(Response::from_parts(head, body.collect().await.map_err(AwsError::broken)?.to_bytes()))
    })
}

/// A loopback port that is open, with all its connections, until this is dropped.
pub(crate) struct Listener {
    pub port: u16,
    task: AbortHandle,
}

impl Listener {
    pub(crate) fn start<F>(connected: impl Fn(TcpStream) -> F + Send + 'static) -> io::Result<Self>
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let _runtime = RUNTIME.enter();
        let socket = tokio::net::TcpSocket::new_v4()?;
        socket.bind(([127, 0, 0, 1], 0).into())?;
        let listener: TcpListener = socket.listen(4096)?;
        let port = listener.local_addr()?.port();
        let task = RUNTIME.spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => {
                        let _ = stream.set_nodelay(true);
                        connections.spawn(connected(stream));
                    }
                    // Out of file descriptors, for now.
                    Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
                }
                while connections.try_join_next().is_some() {}
            }
        });
        Ok(Self { port, task: task.abort_handle() })
    }

    /// Serves HTTP. An answer of `None` closes the connection without a word.
    pub(crate) fn serve<F>(answer: impl Fn(Request) -> F + Clone + Send + Sync + 'static) -> io::Result<Self>
    where
        F: Future<Output = Option<Response>> + Send + 'static,
    {
        Self::start(move |stream| {
            let answer = answer.clone();
            let service = hyper::service::service_fn(move |request: hyper::Request<Incoming>| {
                let answer = answer.clone();
                async move {
                    let (head, body) = request.into_parts();
                    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
                    let response = answer(Request::from_parts(head, body)).await;
                    response.map(|response| response.map(Full::new)).ok_or(io::Error::other("dropped"))
                }
            });
            async move {
                let _ =
                    hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service).await;
            }
        })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
    }
}
